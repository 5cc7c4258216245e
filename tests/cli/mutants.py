"""Ordinary right kernels, and the usual faults as edits to their text.

A kernel's signature is written once, as `name:type:size:access` or `name` for a size. Each fault
says at which shapes it changes a result; by default, at all that the test tries.
"""

from dataclasses import dataclass, field

C_TYPES = {"f32": "float", "f64": "double", "i32": "int", "u32": "unsigned"}
# Rounds to the 11 digits of an f16.
HALF = "static float half_of(float v) { volatile float s = v * 8193; return s - (s - v); }\n"


@dataclass
class Fault:
    old: str
    new: str
    bites: str = "True"  # an expression of the sizes
    needs_default: bool = False  # it shows only on large integers, which a right default must bear


@dataclass
class Kernel:
    name: str
    signature: str
    reference: str
    body: str
    faults: list
    other_bodies: list = field(default_factory=list)  # that are right too
    groups: str = ""  # of 64 threads; a kernel with these is in OpenCL

    def parts(self):
        return [part.split(":") for part in self.signature.split()]

    def sizes(self):
        return [part[0] for part in self.parts() if len(part) == 1]

    def args(self):
        return [
            {"name": p[0], "type": "i32", "value": p[0]}
            if len(p) == 1
            else {"name": p[0], "type": p[1], "size": p[2], "access": p[3]}
            for p in self.parts()
        ]

    def function(self, name, body, in_opencl):
        space = "__global " if in_opencl else ""
        parameters = ", ".join(
            f"int {p[0]}" if len(p) == 1 else f"{space}{C_TYPES[p[1]]} *{p[0]}"
            for p in self.parts()
        )
        opening = "__kernel " if in_opencl else "#include <math.h>\n" + HALF
        return f"{opening}void {name}({parameters}) {{\n{body}\n}}\n"


def loop_faults(loop="int i = 0; i < n; i++", size="n"):
    return [
        Fault(loop, loop.replace("= 0", "= 1")),
        Fault(loop, loop.replace(f"< {size}", f"< {size} - 1")),
        Fault(loop, loop.replace(f"< {size}", f"<= {size}")),
        Fault(loop, loop.replace(f"< {size}", f"< {size} / 16 * 16"), f"{size} % 16"),
    ]


KERNELS = [
    Kernel(
        "map",
        "n x:f32:n:in b:f32:n:in y:f32:n:out",
        "for (int i = 0; i < n; i++) y[i] = fabs(x[i]) * exp(b[i]) - 0.5 * x[i];",
        "for (int i = 0; i < n; i++) y[i] = fabsf(x[i]) * expf(b[i]) - 0.5f * x[i];",
        [
            *loop_faults(),
            Fault("fabsf(x[i])", "x[i]"),
            Fault("expf(b[i])", "expf(b[i ? i - 1 : 0])"),
            Fault("expf(b[i])", "half_of(expf(b[i]))"),
            Fault("- 0.5f", "- (i == n - 1 ? -0.5f : 0.5f)"),
            Fault("- 0.5f", "- (i % 64 == 63 ? 0.49f : 0.5f)", "n >= 64"),
            Fault("y[i] =", "y[(unsigned short)i] =", "n > 65536"),
        ],
        ["while (n--) y[n] = fmaf(fabsf(x[n]), exp2f(b[n] * 1.44269504f), -x[n] / 2);"],
    ),
    Kernel(
        "sum",
        "n x:f32:n:in y:f32:1:out",
        "double s = 0; for (int i = 0; i < n; i++) s += x[i]; *y = s;",
        "float s = 0; for (int i = 0; i < n; i++) s += x[i]; *y = s;",
        [
            *loop_faults(),
            Fault("s += x[i]", "if (i != n / 2) s += x[i]"),
            Fault("s += x[i]", "if (i != 777) s += x[i]", "n > 777"),
            Fault("s += x[i]", "s += x[i - (i == n - 1)]"),
            Fault("s += x[i]", "s += i == n - 1 ? -x[i] : x[i]"),
            Fault("s += x[i]", "s = half_of(s + x[i])"),
            Fault("s += x[i]", "s += half_of(x[i])"),
            Fault("s = 0", "s = x[0]"),
        ],
        [
            "float s[8] = {0}; for (int i = 0; i < n; i++) s[i % 8] += x[i];"
            " *y = s[0] + s[1] + s[2] + s[3] + s[4] + s[5] + s[6] + s[7];",
            "float s = 0; while (n--) s += x[n]; *y = s;",
        ],
    ),
    Kernel(
        "max",
        "n x:f32:n:in y:f32:1:out",
        "*y = x[0]; for (int i = 1; i < n; i++) if (x[i] > *y) *y = x[i];",
        "float m = -INFINITY; for (int i = 0; i < n; i++) m = x[i] > m ? x[i] : m; *y = m;",
        [
            *loop_faults()[:2],
            Fault("i < n;", "i < n / 16 * 16;", "n % 16"),
            Fault("i < n;", "i < (n + 255) / 256;"),
            Fault("i++", "i += 2"),
            Fault("-INFINITY", "0"),
            Fault("-INFINITY", "1.17549435e-38f"),
            Fault("x[i] > m ? x[i] : m", "fabsf(x[i]) > m ? fabsf(x[i]) : m"),
            Fault("*y = m", "*y = half_of(m)"),
            Fault("m = x[i] >", "if (i % 32 != 31) m = x[i] >", "n >= 32"),
        ],
        ["float m = x[n - 1]; while (n--) m = fmaxf(m, x[n]); *y = m;"],
    ),
    Kernel(
        "scan",
        "n x:f32:n:in y:f32:n:out",
        "double s = 0; for (int i = 0; i < n; i++) y[i] = s += x[i];",
        "float s = 0; for (int i = 0; i < n; i++) { s += x[i]; y[i] = s; }",
        [
            *loop_faults(),
            Fault("s += x[i]; y[i] = s;", "y[i] = s; s += x[i];"),
            Fault("s += x[i];", "s = i % 256 ? s + x[i] : x[i];", "n > 256"),
            Fault("s += x[i];", "s += i % 256 == 255 ? 0 : x[i];", "n >= 256"),
            Fault("s += x[i];", "s = half_of(s + x[i]);"),
            Fault("s += x[i];", "s += i ? x[i] : -x[i];"),
        ],
        [
            "float carry = 0, s = 0; for (int i = 0; i < n; i++) {"
            " if (i % 64 == 0) carry += s, s = 0; s += x[i]; y[i] = carry + s; }"
        ],
    ),
    Kernel(
        "histogram",
        "n x:u32:n:in h:u32:64:inout",
        "for (int i = 0; i < n; i++) h[x[i] % 64]++;",
        "unsigned c[64] = {0}; for (int i = 0; i < n; i++) c[x[i] % 64]++;"
        " for (int b = 0; b < 64; b++) h[b] += c[b];",
        [
            *loop_faults(),
            Fault("b < 64", "b < 63"),
            Fault("h[b] += c[b]", "h[b] = c[b]"),
            Fault("x[i] % 64", "(x[i] + 1) % 64"),
            Fault("unsigned c[64]", "unsigned char c[64]", "n > 255"),
            Fault("unsigned c[64]", "unsigned short c[64]", "n > 80000"),
        ],
        ["while (n--) h[x[n] & 63] += 1;"],
    ),
    Kernel(
        "stencil",
        "m n x:f32:m*n:in y:f32:m*n:out",
        "for (int r = 0; r < m; r++) for (int c = 0; c < n; c++) y[r * n + c] = -4.0 * x[r * n + c]"
        " + (r ? x[(r - 1) * n + c] : 0) + (r < m - 1 ? x[(r + 1) * n + c] : 0)"
        " + (c ? x[r * n + c - 1] : 0) + (c < n - 1 ? x[r * n + c + 1] : 0);",
        "for (int r = 0; r < m; r++) for (int i = 0; i < n; i++) { float *p = x + r * n + i;"
        " float up = r > 0 ? p[-n] : 0, down = r + 1 < m ? p[n] : 0;"
        " float left = i > 0 ? p[-1] : 0, right = i + 1 < n ? p[1] : 0;"
        " y[r * n + i] = up + down + left + right - 4 * *p; }",
        [
            *loop_faults(),
            Fault("r > 0 ? p[-n] : 0", "r > 0 ? p[-n] : *p"),
            Fault("i + 1 < n ? p[1] : 0", "i + 1 < n ? p[1] : -*p"),
            Fault("i > 0 ? p[-1] : 0", "i + r > 0 ? p[-1] : 0"),
            Fault("r + 1 < m ? p[n]", "r + 2 < m ? p[n]"),
            Fault("r + 1 < m ? p[n] : 0", "p[n]"),
            Fault("p[-n]", "p[-m]", "m != n"),
            Fault("up + down", "half_of(up + down)"),
        ],
    ),
    Kernel(
        "transpose",
        "m n x:i32:m*n:in y:i32:m*n:out",
        "for (int r = 0; r < m; r++) for (int c = 0; c < n; c++) y[c * m + r] = x[r * n + c];",
        "for (int i = 0; i < n; i++) for (int r = 0; r < m; r++) y[i * m + r] = x[r * n + i];",
        [
            *loop_faults(),
            Fault("r < m;", "r < m / 8 * 8;", "m % 8"),
            Fault("y[i * m + r]", "y[i * n + r]", "m != n"),
            Fault("x[r * n + i]", "x[r * n + (i + 1) % n]"),
            Fault("= x[", "= (short)x[", needs_default=True),
            Fault("= x[", "= (signed char)x[", needs_default=True),
            Fault(
                "= x[r * n + i]",
                "= (int)(double)(float)(x[r * n + i] / 2) * 2 + x[r * n + i] % 2",
                needs_default=True,
            ),
        ],
    ),
    Kernel(
        "product",
        "m n k a:f32:m*k:in b:f32:k*n:in c:f32:m*n:out",
        "for (int r = 0; r < m; r++) for (int j = 0; j < n; j++) { double s = 0;"
        " for (int p = 0; p < k; p++) s += (double)a[r * k + p] * b[p * n + j]; c[r * n + j] = s; }",
        "for (int r = 0; r < m; r++) for (int j = 0; j < n; j++) { float s = 0;"
        " for (int p = 0; p < k; p++) s += a[r * k + p] * b[p * n + j]; c[r * n + j] = s; }",
        [
            *loop_faults("int p = 0; p < k; p++", "k"),
            Fault("r < m;", "r < m / 4 * 4;", "m % 4"),
            Fault("j < n;", "j < n - 1;"),
            Fault("a[r * k + p]", "a[r * n + p]", "n != k"),
            Fault("a[r * k + p]", "half_of(a[r * k + p])"),
            Fault("s += a", "s = half_of(s), s += a"),
            Fault("c[r * n + j] = s", "c[r * n + j] = r == m - 1 && j == n - 1 ? -s : s"),
        ],
        [
            "for (int i = 0; i < m * n; i++) c[i] = 0; for (int p = k; p--;) for (int r = 0; r < m; r++)"
            " for (int j = 0; j < n; j++) c[r * n + j] += a[r * k + p] * b[p * n + j];"
        ],
    ),
    Kernel(
        "masked_softmax",
        "m n x:f32:m*n:in y:f32:m*n:out",
        "for (int r = 0; r < m; r++) { double s = 0;"
        " for (int c = 0; c < n && c <= r; c++) s += exp(8.0 * x[r * n + c]);"
        " for (int c = 0; c < n; c++) y[r * n + c] = c <= r ? exp(8.0 * x[r * n + c]) / s : 0; }",
        "for (int r = 0; r < m; r++, x += n, y += n) { int seen = r + 1 < n ? r + 1 : n;"
        " float top = x[0], s = 0; for (int c = 0; c < seen; c++) top = fmaxf(top, x[c]);"
        " for (int j = 0; j < seen; j++) s += expf(8 * (x[j] - top));"
        " for (int i = 0; i < n; i++) y[i] = i < seen ? expf(8 * (x[i] - top)) / s : 0; }",
        [
            *loop_faults(),
            Fault("int j = 0; j < seen", "int j = seen > 1; j < seen"),
            Fault("j < seen;", "j < n;"),
            Fault("r + 1 < n ? r + 1", "r + 2 < n ? r + 2"),
            Fault(": 0; }", ": 1e-5f; }"),
            Fault("i < seen ?", "i < seen && x[i] - top > -1.5f ?"),
            Fault("/ s", "/ half_of(s)"),
        ],
        [
            "for (int r = 0; r < m; r++, x += n, y += n) { float s = 0;"
            " for (int c = n; c--;) s += y[c] = c <= r ? expf(8 * x[c]) : 0;"
            " for (int c = 0; c < n; c++) y[c] *= 1 / s; }"
        ],
    ),
    Kernel(
        "gather",
        "n at:u32:n:in x:f64:256:in y:f64:n:out",
        "for (int i = 0; i < n; i++) y[i] = x[at[i]];",
        "for (int i = 0; i < n; i++) y[i] = x[at[i]];",
        [
            *loop_faults(),
            Fault("x[at[i]]", "(float)x[at[i]]"),
            Fault("x[at[i]]", "x[at[i] & 127]"),
            Fault("x[at[i]]", "x[at[i] ? at[i] - 1 : 0]"),
            Fault("x[at[i]]", "x[at[i / 2 * 2]]"),
            Fault("x[at[i]]", "at[i] ? x[at[i]] : 0"),
        ],
        ["while (n--) y[n] = *(x + at[n]);"],
    ),
    Kernel(
        "group_sum",
        "n x:f32:n:in y:f32:(n+63)//64:out",
        "for (int g = 0; g * 64 < n; g++) { double s = 0;"
        " for (int i = g * 64; i < n && i < g * 64 + 64; i++) s += x[i]; y[g] = s; }",
        "__local float t[64]; int me = get_local_id(0), i = get_global_id(0);"
        " t[me] = i < n ? x[i] : 0;"
        " for (int step = 32; step > 0; step /= 2) {"
        " barrier(CLK_LOCAL_MEM_FENCE); if (me < step) t[me] += t[me + step]; }"
        " if (me == 0) y[get_group_id(0)] = t[0];",
        [
            Fault("barrier(CLK_LOCAL_MEM_FENCE);", ""),
            Fault("t[me + step]", "t[me + step - 1]"),
            Fault("step > 0", "step > 1"),
            Fault("i < n ? x[i] : 0", "x[i]", "n % 64"),
            Fault("i < n ? x[i] : 0", "x[min(i, n - 1)]", "n % 64"),
        ],
        groups="ceil(n / 64)",
    ),
    Kernel(
        "shared_histogram",
        "n x:u32:n:in h:u32:64:inout",
        "for (int i = 0; i < n; i++) h[x[i] % 64]++;",
        "__local uint c[64]; int me = get_local_id(0), i = get_global_id(0); c[me] = 0;"
        " barrier(CLK_LOCAL_MEM_FENCE); if (i < n) atomic_inc(&c[x[i] % 64]);"
        " barrier(CLK_LOCAL_MEM_FENCE);  atomic_add(&h[me], c[me]);",
        [
            Fault("atomic_add(&h[me], c[me])", "h[me] += c[me]", "n > 64"),
            Fault("barrier(CLK_LOCAL_MEM_FENCE); if", "if"),
            Fault("barrier(CLK_LOCAL_MEM_FENCE);  ", ""),
            Fault("i < n", "i <= n", "n % 64"),
        ],
        ["int i = get_global_id(0); if (i < n) atomic_inc(&h[x[i] % 64]);"],
        groups="ceil(n / 64)",
    ),
]
