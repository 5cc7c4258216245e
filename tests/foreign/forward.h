/* Defines a function that passes on up to 11 integers and pointers, whatever it was given. */
#pragma once

#define WORDS(type) \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k
#define FORWARD(name, pointer)                                     \
    int name(WORDS(long))                                          \
    {                                                              \
        return ((int (*)(WORDS(long)))(void *)(pointer))(WORDS()); \
    }
