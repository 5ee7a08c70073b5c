#pragma once

#define CUDART_INF_F __builtin_inff()
#define CUDART_INF __builtin_inf()
#define CUDART_NAN_F __int_as_float(0x7fffffff)
#define CUDART_PI_F float(M_PI)
#define CUDART_PI M_PI
