# shellcheck shell=bash disable=SC2154 # script.sh sets `scratch`
# Building for Windows with MinGW.

# need_mingw [PROGRAM...]: skips the test if MinGW or one of the programs is missing, except in CI.
need_mingw() {
	local program

	for program in x86_64-w64-mingw32-g++-posix "$@"; do
		command -v "$program" >/dev/null && continue
		[[ -z ${CI-} ]] || fail "$program is missing"
		echo "wine: cannot run without $program"
		exit 77
	done
}

# mingw gcc|g++ OPTION...: compiles against Microsoft's present C runtime, as Visual Studio does.
mingw() {
	local compiler=x86_64-w64-mingw32-$1-posix

	"$compiler" -dumpspecs | sed 's/-lmsvcrt/-lucrt/g' >"$scratch/ucrt.specs"
	"$compiler" -specs="$scratch/ucrt.specs" -D_UCRT -D__MSVCRT_VERSION__=0xE00 -D__USE_MINGW_ANSI_STDIO=0 \
		-DUNICODE -D_UNICODE -D_WIN32_WINNT=0x0A00 "${@:2}"
}
