// A stand-in for NVML, and for the two calls of the driver that lead to it: a second card that is
// hot, at its power cap, and has MOCK_PROCESSES processes on it.

#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, INVALID = 2, NOT_SUPPORTED = 3, TOO_SMALL = 7 };
static int initialised, card;

int cuCtxGetDevice(int* device) { return *device = 1, SUCCESS; }
int cuDeviceGetPCIBusId(char* id, int size, int device) { return strncpy(id, device ? "0000:3B:00.0" : "0000:1A:00.0", size), SUCCESS; }

int nvmlInit_v2(void) { return initialised = 1, SUCCESS; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** handle) {
  *handle = strcmp(id, "0000:3B:00.0") ? NULL : &card;
  return initialised ? SUCCESS : UNINITIALIZED;
}
int nvmlDeviceGetClockInfo(void* handle, int kind, unsigned* mhz) {
  return *mhz = 1410, handle != &card ? INVALID : kind == 1 ? SUCCESS : NOT_SUPPORTED;
}
int nvmlDeviceGetMaxClockInfo(void* handle, int kind, unsigned* mhz) { return *mhz = 1980, handle == &card && kind == 1 ? SUCCESS : INVALID; }
int nvmlDeviceGetCurrentClocksThrottleReasons(void* handle, unsigned long long* reasons) {
  const int idle = 0x1, power_cap = 0x4, thermal = 0x20;
  return *reasons = idle | power_cap | thermal, handle == &card ? SUCCESS : INVALID;
}
int nvmlDeviceGetComputeRunningProcesses_v3(void* handle, unsigned* count, char* table) {
  const unsigned room = *count, process_bytes = 24;
  *count = atoi(getenv("MOCK_PROCESSES"));
  if (*count > room) return TOO_SMALL;
  memset(table, 0, room * process_bytes);
  return handle == &card ? SUCCESS : INVALID;
}
