/* The wrappers of the C++ library's headers begin with this, since it uses these names itself. */
#pragma push_macro("__in")
#undef __in
#pragma push_macro("__out")
#undef __out
#pragma push_macro("__reserved")
#undef __reserved
#pragma push_macro("__override")
#undef __override
#pragma push_macro("__success")
#undef __success
#pragma push_macro("__range")
#undef __range
