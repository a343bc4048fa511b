Name:           libnetdirect
Version:        @VERSION@
Release:        1%{?dist}
Summary:        NetworkDirect and WinVerbs RDMA interfaces
License:        MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  cmake >= 3.21
BuildRequires:  doxygen
BuildRequires:  gawk
BuildRequires:  gcc
BuildRequires:  ninja-build
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libisal)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  scdoc

# The static libraries must hold machine code.
%global _lto_cflags %{nil}

%description
The RDMA interfaces of Windows, for Linux. They run on any RDMA device through
librdmacm, or with none over shared memory and TCP.

%package devel
Summary:        Headers, static library and porting kit of %{name}
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
What a program needs to build against %{name}, and the manual.

%package tools
Summary:        Tools that check and measure %{name}
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       python3 >= 3.10
Suggests:       clang cmake %{name}-devel

%description tools
ndcheck, which finds what is wrong with a host, ndport, which converts Visual
Studio solutions, and programs that measure latency and bandwidth.

%prep
%setup -q

# Plain commands, since each distribution has other macros for CMake.
%build
CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" cmake -S . -B build -G Ninja \
    -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
    -DBUILD_TESTING=OFF -DCMAKE_SKIP_INSTALL_RPATH=ON
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%files
%license LICENSE
%{_libdir}/libnetdirect.so.1*

%files devel
%doc README.md CHANGELOG.md docs/* samples/tutorial/*.c
%{_includedir}/netdirect
%{_includedir}/netdirect-win32
%{_libdir}/cmake/netdirect
%{_libdir}/libnetdirect*.a
%{_libdir}/libnetdirect.so
%{_libdir}/pkgconfig/netdirect*.pc
%{_mandir}/man3/*

%files tools
%{_bindir}/*
%{_datadir}/bash-completion/completions/*
%{_datadir}/netdirect
%{_mandir}/man1/*
%{_mandir}/man7/*
