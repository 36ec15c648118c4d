"""Does in the guest what docs/slurm.md and docs/site.md tell an operator to, going by their own words."""

import re

from harness import ROOT, one_line
from machine import DEPLOY

EXAMPLE_STORE = "/var/lib/flopwatch/store"
STORE = "/shared/flopwatch"
SLURM_CONF = "/etc/slurm/slurm.conf"
# Words in code type that only name something.
NAMES = {"flopwatch", "SlurmUser", "slurm", "idle", "digest --send", "site_store"}


def page_section(page="slurm.md", title="Five steps"):
    return (ROOT / "docs" / page).read_text().split(f"## {title}\n")[1].split("\n#")[0]


def step(number, section=None):
    return re.search(rf"^{number}\. .*(\n .*)*", section or page_section(), re.MULTILINE)[0]


def paragraph(opening):
    return next(text for text in page_section().split("\n\n") if text.startswith(opening))


class Operator:
    def __init__(self, machine):
        self.machine = machine
        self.copied = self.job = None
        self.instructions = {
            r"[Cc]opy ((?:`\S+`(?:, | and )?)+) to `(\S+)`": self.copy,
            r"name it in `site_store`": self.name_store,
            r"add the lines of `(\S+)` to yours": self.add_slurm_lines,
            r"add `(\w+)` to the list in your `(\w+)` \(.*?\)": self.add_to_slurm_list,
            r"name it in `(\w+Slurmctld)`": self.name_hook,
            r"`([^`]+)`": self.type_command,
        }

    def follow(self, text):
        text = one_line(text).replace(EXAMPLE_STORE, STORE)
        while found := [
            (m, act) for words, act in self.instructions.items() if (m := re.search(words, text))
        ]:
            match, act = min(found, key=lambda pair: pair[0].start())
            act(*match.groups())
            text = text[match.end() :]

    def copy(self, sources, target):
        sources = re.findall("`(.*?)`", sources)
        folder = target.rpartition("/")[0] if target.endswith(".conf") else target
        self.machine(f"mkdir -p {folder}; cd {DEPLOY}; cp {' '.join(sources)} {target}")
        self.copied = f"{target}/{sources[-1].rpartition('/')[2]}"

    def name_store(self):
        self.machine(f"""sed -i 's,^site_store = .*,site_store = "{STORE}",' /etc/flopwatch/config.toml""")

    def add_slurm_lines(self, source):
        self.machine(f"cat {DEPLOY}/{source} >>{SLURM_CONF}")

    def add_to_slurm_list(self, value, setting):
        self.machine(f"sed -i 's/^{setting}=.*/&,{value}/' {SLURM_CONF}")

    def name_hook(self, setting):
        self.machine(f"echo {setting}={self.copied} >>{SLURM_CONF}")

    def type_command(self, command):
        if command in NAMES:
            return
        assert " " in command, f"the page says something of `{command}` that this test cannot follow"
        output = self.machine(re.sub(r"\bID\b", str(self.job), command))
        if command.startswith("sbatch"):
            self.job = output.split()[-1]
            self.machine.wait_for(f"sacct -nXj {self.job} -o end | grep '^ *[0-9]'")
