/*
 * Makes std::wcout and its kin use UTF-8 bytes, as the kit's wprintf does. They would otherwise
 * make their C streams wide, and glibc then drops all that printf and std::cout write.
 *
 * A shared library leaves them alone, since they would outlive its code.
 */
#if !defined(NDKIT_WIDE_STREAMS_H) && defined(NDKIT_HAS_IOSTREAM) && \
	(!defined(__PIC__) || defined(__PIE__) || defined(NETDIRECT_EXECUTABLE))
#define NDKIT_WIDE_STREAMS_H

#include "printf.h"
#include "scan.h"

extern "C++" {
/* It has no buffer of its own, so that its text keeps its place among that of the C functions. */
class netdirect_wide_buffer final : public std::wstreambuf
{
public:
	static bool install() noexcept
	{
		static const bool installed =
			(attach<0>(std::wcin, stdin), attach<1>(std::wcout, stdout),
			 attach<2>(std::wcerr, stderr), attach<3>(std::wclog, stderr), true);

		return installed;
	}

private:
	FILE *m_stream;
	int_type m_last;

	explicit netdirect_wide_buffer(FILE *stream) : m_stream(stream), m_last(WEOF)
	{
	}

	/* Destructors may still print, so it is never destroyed; operator new may not work yet. */
	template <int Which> static void attach(std::wios &wide, FILE *stream)
	{
		alignas(netdirect_wide_buffer) static char place[sizeof(netdirect_wide_buffer)];

		wide.rdbuf(::new (place) netdirect_wide_buffer(stream));
	}

	int_type overflow(int_type code) override
	{
		return code == WEOF ? 0 : netdirect_fputwc(static_cast<wchar_t>(code), m_stream);
	}

	int sync() override
	{
		return fflush(m_stream);
	}

	int_type underflow() override
	{
		return netdirect_ungetwc(netdirect_fgetwc(m_stream), m_stream);
	}

	int_type uflow() override
	{
		return m_last = netdirect_fgetwc(m_stream);
	}

	int_type pbackfail(int_type code) override
	{
		const int_type wanted = code == WEOF ? m_last : code;

		m_last = WEOF;
		return netdirect_ungetwc(wanted, m_stream);
	}
};

static const bool netdirect_has_wide_streams __attribute__((__unused__)) =
	netdirect_wide_buffer::install();
}

#endif
