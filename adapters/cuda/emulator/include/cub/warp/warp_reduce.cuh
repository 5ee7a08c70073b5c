#pragma once

#include <portproof/cub.h>
