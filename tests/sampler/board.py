"""A machine that we do not have, as a procfs and sysfs tree for `record --dry-run`."""


class Board:
    def __init__(self, pmudb, midrs):
        self.pmudb, self.next_type = pmudb, 8
        self.write("proc/cpuinfo", "".join(
            f"processor\t: {cpu}\nCPU implementer\t: {midr >> 24:#x}\nCPU architecture: 8\n"
            f"CPU variant\t: {midr >> 20 & 15:#x}\nCPU part\t: {midr >> 4 & 0xfff:#x}\n"
            f"CPU revision\t: {midr & 15}\n\n" for cpu, midr in enumerate(midrs)))
        for name in ("present", "online"):
            self.write(f"sys/devices/system/cpu/{name}", f"0-{len(midrs) - 1}")

    def write(self, path, text):
        self.pmudb.write(f"root/{path}", text + "\n")

    def device(self, name, formats=None, events=None, **files):
        """Devices get the types 8, 9 and so on."""
        files["type"] = str(self.next_type)
        self.next_type += 1
        files.update({f"format/{key}": text for key, text in (formats or {}).items()})
        files.update({f"events/{key}": text for key, text in (events or {}).items()})
        for path, text in files.items():
            self.write(f"sys/bus/event_source/devices/{name}/{path}", text)
        return self

    def run(self, *args, status=0):
        return self.pmudb.run("record", "--dry-run", "--sysroot", "root", *args, status=status)

    def plan(self, *args):
        return self.pmudb.json("record", "--dry-run", "--sysroot", "root", *args)

    def opens(self, *args):
        return [(e["type"], int(e["config"], 16), e["cpus"]) for e in self.plan(*args)["events"]]

    def groups(self, *args):
        groups = {}
        for event in self.plan(*args)["events"]:
            groups.setdefault(event["group"], []).append(event["counter"])
        return list(groups.values())

    def refusal(self, *args):
        return self.run(*args, status=1).stderr
