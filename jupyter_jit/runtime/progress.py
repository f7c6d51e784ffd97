"""Lets another thread see what is going on. It only reads what is written down in any case."""

from dataclasses import replace
from time import perf_counter, perf_counter_ns

from jupyter_jit.report import Activity
from jupyter_jit.runtime import loop_facts, probes
from jupyter_jit.runtime.probes import Probe
from jupyter_jit.runtime.variants import Variant
from jupyter_jit.runtime.workshops import workshop


def activity() -> Activity | None:
    """Returns what is being compiled, or else the native run that has been going the longest."""
    if job := workshop.job:
        stage = job.variant.stage if job.variant else "capture"
        seconds = perf_counter() - job.started
        return Activity(stage, job.region.name, job.region.span(job.code), seconds)
    # Runs of a cell with the same text share their variants, and it is the latest that is running.
    latest = {variant: probe for probe in probes.bound() for variant in probe.region.all_variants}
    running = filter(None, (_native(probe, variant) for variant, probe in latest.items()))
    return max(running, key=lambda each: each.seconds, default=None)


def _native(probe: Probe, variant: Variant) -> Activity | None:
    if variant.offload and (starts := list(variant.offload.running.values())):
        span = probe.region.span(probe.entry.program.code)
        return Activity("native", probe.region.name, span, perf_counter() - min(starts))
    function, machine = variant.captured.function, variant.machine
    run = machine and machine.gauge.run(function, variant.changed)
    if not (machine and run):
        return None
    region, seconds = probe.region, (perf_counter_ns() - run.started) / 1e9
    found = Activity("native", region.name, region.span(probe.entry.program.code), seconds)
    bounds = run.loop and machine.gauge.bounds(function, variant.changed).get(run.loop)
    # A loop whose index has not moved may be one that does not say where it is.
    if not (run.loop and bounds and bounds[0] < run.at <= bounds[1]):
        return found
    first, _ = loop_facts.origin(variant, run.loop, bounds[0])
    return replace(found, done=run.at - first, total=bounds[1] - first)
