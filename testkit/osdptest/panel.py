"""libosdp's control panel, for one reader.

Usage: panel.py ADDRESS KEY [strict]. The bus is descriptors 3 (in) and 4 (out).
It takes orders on standard input and tells what happens on standard output, a line each.
"""

import os
import sys

import osdp
from osdp import commands, events

BUS_IN, BUS_OUT = 3, 4


class Bus(osdp.Channel):
    def read(self, max_bytes: int) -> bytes:
        try:
            return os.read(BUS_IN, max_bytes)
        except BlockingIOError:
            return b""

    def write(self, buf: bytes) -> int:
        return os.write(BUS_OUT, buf)

    def flush(self) -> None:
        while self.read(4096):
            pass


def tell(*words: object) -> None:
    print(*words, flush=True)


def on_event(_address: int, event: events.Event) -> int:
    match event:
        case events.CardRead():
            tell("card", event.format.name, event.bits, event.data.hex())
        case events.Status():
            tell("status", event.report.hex())
        case events.Notification(type=osdp.NotificationType.SecureChannelStatus, active=True):
            tell("default key" if event.scbk_d else "secure")
        case events.Notification(type=osdp.NotificationType.PeripheralDeviceStatus, online=False):
            tell("offline")
    return 0


def on_completion(_address: int, command: commands.Command, status: osdp.CompletionStatus) -> None:
    tell(type(command).__name__, status.name)


def parse(order: str) -> commands.Command:
    match order.split():
        case ["flash", colour]:
            flash = commands.TemporaryLEDParams(on_color=osdp.LEDColor[colour], on_count=2, off_count=2, timer_count=20)
            return commands.LED(temporary=flash)
        case ["beep", times]:
            return commands.Buzzer(on_count=1, off_count=1, rep_count=int(times))
        case ["status"]:
            return commands.Status(type=osdp.StatusReportType.Local)
        case ["move", address, baud]:
            return commands.Comset(address=int(address), baud_rate=int(baud))
        case ["key", key]:
            return commands.Keyset(data=bytes.fromhex(key))
    raise ValueError(f"unknown order: {order}")


def main() -> None:
    address, key = int(sys.argv[1]), bytes.fromhex(sys.argv[2])
    flags = [osdp.LibFlag.EnableNotification]
    if "strict" in sys.argv[3:]:
        flags.append(osdp.LibFlag.EnforceSecure)
    os.set_blocking(BUS_IN, False)
    reader = osdp.PDInfo(address, Bus(), scbk=key, flags=flags)
    panel = osdp.ControlPanel([reader], osdp.LogLevel.Info, on_event, on_completion)
    panel.start()
    try:
        for order in sys.stdin:
            if not panel.submit_command(address, parse(order)):
                tell("refused", order.strip())
    finally:
        panel.teardown()


main()
