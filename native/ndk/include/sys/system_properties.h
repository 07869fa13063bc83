#pragma once

#include <sys/cdefs.h>

#define PROP_NAME_MAX 32
#define PROP_VALUE_MAX 92

__BEGIN_DECLS
typedef struct prop_info prop_info;
const prop_info *__system_property_find(const char *);
int __system_property_get(const char *, char *);
__END_DECLS
