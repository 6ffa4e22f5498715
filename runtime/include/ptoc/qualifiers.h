// The device compiler's address spaces and kinds of function, which mean nothing on the host.
#ifndef PTOC_QUALIFIERS_H
#define PTOC_QUALIFIERS_H

#define __aicore__
#define __global__
#define __gm__
#define __in__
#define __out__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __tf__

#endif
