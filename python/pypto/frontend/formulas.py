"""What `help` says of the elementwise operations that are made from tables."""

_FORMULAS = """
neg -x; abs |x|; sqrt the square root of x; rsqrt 1 / sqrt(x); cbrt the cube root of x;
exp e ** x; exp2 2 ** x; expm1 e ** x - 1; sigmoid 1 / (1 + e ** -x);
log the natural logarithm of x; log2 the logarithm of x to base 2;
log10 the logarithm of x to base 10; log1p log(1 + x);
sin the sine of x, in radians; cos the cosine of x, in radians; tan the tangent of x, in radians;
asin the arcsine of x; acos the arccosine of x; atan the arctangent of x;
sinh the hyperbolic sine of x; cosh the hyperbolic cosine of x; tanh the hyperbolic tangent of x;
asinh the inverse of sinh; acosh the inverse of cosh; atanh the inverse of tanh;
erf the error function of x; erfc 1 - erf(x); sign -1, 0 or 1, and 0 for NaN;
signbit whether x has its sign bit set; isfinite whether x is neither infinite nor NaN;
floor x rounded down; ceil x rounded up; trunc x rounded toward zero;
add x + y; sub x - y; mul x * y; div x / y; floor_div x / y, rounded down;
ceil_div x / y, rounded up; remainder x % y, with the sign of y; fmod x % y, with the sign of x;
maximum the greater of x and y, or NaN; minimum the lesser of x and y, or NaN;
gcd the greatest common divisor of x and y; atan2 the angle of the point (y, x);
hypot sqrt(x * x + y * y); copysign |x| with the sign of y;
bitwise_and x & y; bitwise_or x | y; bitwise_xor x ^ y;
bitwise_left_shift x << y; bitwise_right_shift x >> y;
eq x == y; ne x != y; lt x < y; le x <= y; gt x > y; ge x >= y
"""
_BY_NAME = dict(entry.split(maxsplit=1) for entry in _FORMULAS.strip().split(";"))


def docstring(name: str, is_binary: bool) -> str:
    operands = "\n\nEither operand may be a number. Axes of size 1 broadcast." * is_binary
    return f"For each element, {_BY_NAME[name]}.{operands}"
