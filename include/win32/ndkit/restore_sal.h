/* Undoes hide_sal.h. */
#pragma pop_macro("__in")
#pragma pop_macro("__out")
#pragma pop_macro("__reserved")
#pragma pop_macro("__override")
#pragma pop_macro("__success")
#pragma pop_macro("__range")
