// Visual Studio makes the precompiled header from this file.
#include "stdafx.h"
