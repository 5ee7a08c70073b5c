// Often included, but the driver API is for the host.
#pragma once
