/* The names of types. None is reserved: the parser asks only where a type can stand. */
#include "formula/parser.h"

#include "ir/type.h"

#include <string.h>

/* Beside each type's own name and its name in OpenCL C. */
static const struct {
    const char *name;
    kw_type type;
} aliases[] = {
    {"int8_t", KW_I8},  {"int16_t", KW_I16},  {"int32_t", KW_I32},  {"int64_t", KW_I64},
    {"uint8_t", KW_U8}, {"uint16_t", KW_U16}, {"uint32_t", KW_U32}, {"uint64_t", KW_U64},
    {"signed", KW_I32}, {"unsigned", KW_U32}, {"size_t", KW_U64},   {"ptrdiff_t", KW_I64},
};

bool kwi_type_named(const char *name, kw_type *type)
{
    for (int n = 0; n < KWG_TYPE_COUNT; n++) {
        *type = (kw_type)n;
        if (!strcmp(name, kwg_type_name(*type)) || !strcmp(name, kwg_opencl_type(*type)))
            return true;
    }
    for (size_t n = 0; n < KWG_COUNT(aliases); n++) {
        *type = aliases[n].type;
        if (!strcmp(name, aliases[n].name))
            return true;
    }
    return false;
}

bool kwi_token_is_type(kwi_token token)
{
    kwi_word word;
    kw_type type;
    return token.kind == KWI_TOKEN_NAME && kwi_type_named(kwi_token_word(token, &word), &type);
}

/* The rest of "unsigned long long int" and its like, after the sign. */
static int parse_integer_size(kwi_parser *p)
{
    if (kwi_take_if(p, "char"))
        return 1;
    int size = 4;
    if (kwi_take_if(p, "short")) {
        size = 2;
    } else if (kwi_take_if(p, "long")) {
        size = 8;
        kwi_take_if(p, "long");
    }
    if (kwi_token_is(p->token, "double"))
        KWI_REJECT(p, p->previous.start, "there is no such type; the widest float is double");
    kwi_take_if(p, "int");
    return size;
}

kw_type kwi_parse_type(kwi_parser *p)
{
    kwi_word word;
    kw_type type;
    if (!kwi_type_named(kwi_token_word(p->token, &word), &type))
        kwi_reject_token(p, "a type");
    if (kwi_take_if(p, "unsigned") || kwi_take_if(p, "signed") || kwi_token_is(p->token, "short") ||
        kwi_token_is(p->token, "long"))
        return kwg_integer_type(parse_integer_size(p), kwg_is_signed(type));
    kwi_take(p);
    return type;
}
