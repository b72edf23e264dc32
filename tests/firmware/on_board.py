"""Runs under MicroPython, in a folder that stands for the board's flash: fakes `machine`, then starts main.py.

Inputs are read from the file `inputs.json`, and each output pin is a file `pin.N`. Ticks are about to wrap.
"""

import gc
import json
import os
import sys
import time

real = time
PERIOD = 1 << 30


class Time:
    sleep_ms = staticmethod(real.sleep_ms)
    start_ms, start_us = real.ticks_ms(), real.ticks_us()

    def ticks_ms(self):
        return (real.ticks_ms() - self.start_ms - 700) % PERIOD

    def ticks_us(self):
        return (real.ticks_us() - self.start_us - 700_000) % PERIOD

    def ticks_add(self, ticks, step):
        return (ticks + step) % PERIOD

    def ticks_diff(self, later, earlier):
        return (later - earlier + PERIOD // 2) % PERIOD - PERIOD // 2


inputs = {}


def write(name, value):
    with open(name + ".new", "w") as file:
        file.write(str(value))
    os.rename(name + ".new", name)


class Pin:
    IN, OUT, PULL_UP, IRQ_FALLING = range(4)

    def __init__(self, id, mode=None, pull=None):
        self.id = str(id)

    def value(self, level=None):
        if level is None:
            return inputs.get(self.id, 1)
        return write("pin." + self.id, int(level))

    def irq(self, handler, trigger):
        pass


class ADC:
    def __init__(self, pin):
        self.read_u16 = pin.value


class WDT:
    """Feeding it is the fake world's turn, so a board that does not feed it fails every test."""

    def __init__(self, timeout):
        self.read_at = 0

    def feed(self):
        if real.ticks_ms() - self.read_at >= 10:
            self.read_at = real.ticks_ms()
            with open("inputs.json") as file:
                fresh = json.load(file)
            if fresh != inputs:
                inputs.update(fresh)
                write("seen", fresh["version"])


class Timer:
    PERIODIC = 1

    def __init__(self, id):
        pass

    def init(self, mode, period, callback):
        callback(self)
        write("pin.timer", period)


class Machine:
    Pin, ADC, WDT, Timer = Pin, ADC, WDT, Timer


sys.modules["machine"], sys.modules["time"] = Machine, Time()
sys.path.insert(0, "")
gc.collect()
try:
    __import__("main")
except Exception as error:
    sys.print_exception(error, sys.stderr)  # stdout is the wire
    sys.exit(1)
