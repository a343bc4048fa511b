/* Source annotations, which mean nothing to these compilers. */
#ifndef NDKIT_SAL_H
#define NDKIT_SAL_H

#define _In_
#define _In_opt_
#define _In_z_
#define _In_opt_z_
#define _Inout_
#define _Inout_opt_
#define _Inout_z_
#define _Out_
#define _Out_opt_
#define _Outptr_
#define _Outptr_opt_
#define _Outptr_result_maybenull_
#define _COM_Outptr_
#define _Deref_out_
#define _Deref_out_opt_
#define _Reserved_
#define _Ret_maybenull_
#define _Ret_notnull_
#define _Ret_z_
#define _Check_return_
#define _Must_inspect_result_
#define _Use_decl_annotations_
#define _Printf_format_string_
#define _Null_terminated_
#define _Notnull_
#define _Maybenull_
#define _Frees_ptr_
#define _Frees_ptr_opt_
#define _Post_invalid_
#define _Analysis_noreturn_
#define __callback
#define __fallthrough
#define __checkReturn
#define __nullterminated
#define __in_opt
#define __in_z
#define __in_z_opt
#define __out_opt
#define __inout
#define __inout_opt
#define __deref_out
#define __deref_out_opt
#define __deref_opt_out
#define __deref_inout

#define _In_reads_(...)
#define _In_reads_opt_(...)
#define _In_reads_bytes_(...)
#define _In_reads_bytes_opt_(...)
#define _In_reads_z_(...)
#define _In_count_(...)
#define _In_bytecount_(...)
#define _In_opt_count_(...)
#define _In_opt_bytecount_(...)
#define _In_range_(...)
#define _Inout_updates_(...)
#define _Inout_updates_opt_(...)
#define _Inout_updates_bytes_(...)
#define _Inout_updates_bytes_opt_(...)
#define _Inout_count_(...)
#define _Inout_bytecount_(...)
#define _Inout_cap_(...)
#define _Inout_bytecap_(...)
#define _Inout_opt_count_(...)
#define _Inout_opt_bytecount_(...)
#define _Inout_opt_cap_(...)
#define _Inout_opt_bytecap_(...)
#define _Out_writes_(...)
#define _Out_writes_opt_(...)
#define _Out_writes_to_(...)
#define _Out_writes_to_opt_(...)
#define _Out_writes_bytes_(...)
#define _Out_writes_bytes_opt_(...)
#define _Out_writes_bytes_to_(...)
#define _Out_writes_bytes_to_opt_(...)
#define _Out_writes_z_(...)
#define _Out_cap_(...)
#define _Out_bytecap_(...)
#define _Out_opt_cap_(...)
#define _Out_opt_bytecap_(...)
#define _Out_z_cap_(...)
#define _Out_cap_post_count_(...)
#define _Out_bytecap_post_bytecount_(...)
#define _Out_opt_cap_post_count_(...)
#define _Out_opt_bytecap_post_bytecount_(...)
#define _Out_range_(...)
#define _Outptr_result_buffer_(...)
#define _Outptr_result_bytebuffer_(...)
#define _Deref_out_z_cap_c_(...)
#define _Deref_pre_cap_c_(...)
#define _Deref_out_range_(...)
#define _Field_size_(...)
#define _Field_size_opt_(...)
#define _Field_size_bytes_(...)
#define _Field_size_bytes_opt_(...)
#define _Field_range_(...)
#define _Ret_range_(...)
#define _Success_(...)
#define _Return_type_success_(...)
#define _When_(...)
#define _At_(...)
#define _Pre_satisfies_(...)
#define _Post_satisfies_(...)
#define _Analysis_assume_(...)
#define _Guarded_by_(...)
#define _Acquires_lock_(...)
#define _Releases_lock_(...)
#define _Requires_lock_held_(...)
#define __analysis_assume(...)
#define __in_bcount(...)
#define __in_bcount_opt(...)
#define __in_ecount(...)
#define __in_ecount_opt(...)
#define __out_bcount(...)
#define __out_bcount_opt(...)
#define __out_ecount(...)
#define __out_ecount_opt(...)
#define __inout_bcount(...)
#define __inout_bcount_opt(...)
#define __inout_ecount(...)
#define __inout_ecount_opt(...)
#define __deref_out_bcount(...)
#define __deref_out_bcount_opt(...)
#define __deref_out_ecount(...)
#define __deref_out_ecount_opt(...)
#define __out_bcount_part(...)
#define __out_bcount_part_opt(...)
#define __out_bcount_full(...)
#define __out_bcount_full_opt(...)
#define __out_ecount_part(...)
#define __out_ecount_part_opt(...)
#define __out_ecount_full(...)
#define __out_ecount_full_opt(...)
#define __inout_bcount_part(...)
#define __inout_bcount_part_opt(...)
#define __inout_bcount_full(...)
#define __inout_bcount_full_opt(...)
#define __inout_ecount_part(...)
#define __inout_ecount_part_opt(...)
#define __inout_ecount_full(...)
#define __inout_ecount_full_opt(...)
#define __deref_out_bcount_part(...)
#define __deref_out_bcount_part_opt(...)
#define __deref_out_ecount_part(...)
#define __deref_out_ecount_part_opt(...)
#define __deref_inout_bcount_part(...)

#endif

/*
 * The C++ library has parameters named __in and __out, so C++ gets these only on request, and then
 * after all of that library. Microsoft's own ndspi.h, known by its guard, counts as a request.
 */
#if !defined(__in) && (!defined(__cplusplus) || defined(NETDIRECT_OLD_SAL) || \
		       (defined(_NDSPI_H_) && !defined(NETDIRECT_NDSPI_H)))
#ifdef __cplusplus
#if __has_include(<bits/stdc++.h>)
extern "C++" {
#include <bits/stdc++.h>
}
#endif
#endif
#define __in
#define __out
#endif

/* System headers use these names too, in C as well. */
#if !defined(__reserved) && defined(NETDIRECT_OLD_SAL)
#include <signal.h>
#define __reserved
#define __override
#define __success(...)
#define __range(...)
#endif
