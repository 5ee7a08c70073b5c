"""A stand-in for torch on a GPU: streams that run what is queued, in turn, on a made-up clock.

It shows what the timer does with a driver's behaviour. None of its times is a real one.
"""

from types import SimpleNamespace

FLUSH_SECONDS, QUEUE_SECONDS, CYCLES_A_SECOND = 85e-6, 2e-6, 1.7e9


class MockGpu:
    float32 = "float32"

    def __init__(self):
        self.cuda, self.log = self, []
        #: The host's clock, and when each stream will have run all that it has.
        self.now, self.idle_at = 0.0, {"current": 0.0, "side": 0.0}
        self.allocated = self.peak = 0

    def perf_counter_ns(self):
        return round(self.now * 1e9)

    def launch(self, name, seconds, host=QUEUE_SECONDS, stream="current"):
        self.log.append(name)
        self.now += host
        self.idle_at[stream] = max(self.idle_at[stream], self.now) + seconds

    def _sleep(self, cycles):
        self.launch("hold", cycles / CYCLES_A_SECOND)

    def synchronize(self):
        self.log.append("synchronize")
        self.now = max(self.now, *self.idle_at.values())

    def zeros(self, count, dtype, device):
        assert (dtype, device) == ("float32", "cuda")
        self.allocated += 4 * count
        self.peak = max(self.peak, self.allocated)
        return SimpleNamespace(
            sum=lambda: self.launch(f"read {4 * count >> 20} MiB", FLUSH_SECONDS),
            copy_=lambda source: self.launch(f"copy {4 * count >> 20} MiB", 2 * FLUSH_SECONDS),
        )

    def Event(self, enable_timing):
        assert enable_timing

        def record():
            self.launch("record", 0)
            event.at = self.idle_at["current"]

        def elapsed_time(stop):
            assert stop.query(), "a real event would not be ready"
            return (stop.at - event.at) * 1e3

        event = SimpleNamespace(
            record=record, elapsed_time=elapsed_time, query=lambda: event.at <= self.now
        )
        return event

    def is_initialized(self):
        return True

    def reset_peak_memory_stats(self):
        self.peak = self.allocated

    def memory_allocated(self):
        return self.allocated

    def max_memory_allocated(self):
        return self.peak

    def memory_stats_as_nested_dict(self):
        return {"allocation": {"all": {"allocated": 0}}}

    Tensor = type("Tensor", (), {})
