"""Breaks one safety rule at a time, and reports what in the simulation catches it.

It copies the workspace to a scratch directory and makes every replacement below there,
each behind a switch, so that one build serves them all. It fails if a replacement no
longer applies, or if a broken rule goes unnoticed that is not known to be redundant.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
SWITCH = "OSTRACA_BROKEN"


@dataclass(frozen=True)
class Edit:
    """In `new`, OLD stands for the old text and BROKEN for the switch."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Mutant:
    name: str
    edits: tuple[Edit, ...]
    redundant: bool
    """Whether other rules cover for it, so that no test need catch it."""


def mutant(name: str, *edits: Edit, redundant: bool = False) -> Mutant:
    return Mutant(name, edits, redundant)


def true(path: str, condition: str) -> Edit:
    return Edit(path, condition, "(BROKEN || (OLD))")


def false(path: str, condition: str) -> Edit:
    return Edit(path, condition, "(!BROKEN && (OLD))")


def skip(path: str, statement: str) -> Edit:
    return Edit(path, statement, "if !BROKEN { OLD }")


def instead(path: str, expression: str, other: str) -> Edit:
    return Edit(path, expression, f"(if BROKEN {{ {other} }} else {{ OLD }})")


def before(path: str, statement: str, other: str) -> Edit:
    return Edit(path, statement, f"if BROKEN {{ {other} }} OLD")


INDEX = "model/src/index.rs"
STORE = "engine/src/store.rs"
LOG = "engine/src/log/mod.rs"
LOG_FILE = "engine/src/log/file.rs"
NUMBER = "engine/src/writer/number.rs"
LIFE = "cluster/src/copy/life.rs"
ROLE = "cluster/src/copy/role.rs"
REPLICA = "cluster/src/copy/replica.rs"
REGISTRY = "cluster/src/copy/registry.rs"
ROUTING = "cluster/src/routing.rs"
PRIMARY = "cluster/src/primary/mod.rs"
PROGRESS = "cluster/src/primary/progress.rs"
UPKEEP = "cluster/src/primary/upkeep.rs"
WRITE = "cluster/src/primary/write.rs"
WRITE_BACK = "cluster/src/write_back.rs"

NEXT_MOVE = "match (belongs, recorded) {"
PROMOTES_ANY = true(INDEX, "copy.in_sync && copy.failure.is_none()")
SKIPS_ALIGNED = true(REPLICA, "copy.replica.aligned() == link.term")
SKIPS_AHEAD = false(REGISTRY, "engine::set_aside_if_ahead(&dir, &terms)?")
UNSYNCED_CUT = "self.frames.truncate(self.frames.len() - self.frames_from(end).len());"

MUTANTS = [
    # Committing
    mutant(
        "primary-skips-fsync",
        instead(PRIMARY, "store.log().sync()", "Ok(store.log().end())"),
    ),
    mutant(
        "replica-skips-fsync",
        instead(STORE, "self.log.sync()", "Ok(self.log.end())"),
    ),
    mutant(
        "write-skips-commit",
        skip(WRITE, "self.request(|progress| progress.is_committed(ops)).await?;"),
    ),
    mutant("conflict-skips-term", skip(WRITE, "self.confirm().await?;")),
    mutant("get-skips-term", skip(PRIMARY, "self.confirm().await?;")),
    mutant(
        "get-skips-commit",
        skip(PRIMARY, "self.request(|progress| progress.is_committed(ops)).await?;"),
    ),
    mutant("refresh-skips-term", skip(UPKEEP, "self.confirm().await?;")),
    mutant(
        "retry-unrecognised",
        skip(NUMBER, "others.catch_up(log, attempt.request)?;"),
    ),
    mutant(
        "write-ignores-term",
        false(ROUTING, "primary.term() != term"),
    ),
    mutant(
        "forgotten-retry-applied",
        false(ROUTING, "!primary.recalls(age + arrived.elapsed())"),
    ),
    mutant("horizon-unsaved", skip(STORE, "self.dir.save(layout::HORIZON, &ms)?;")),
    mutant(
        "overtaken-sending-applied",
        false("cluster/src/primary/sendings.rs", "age < *latest"),
    ),
    # Checkpoints
    mutant(
        "shows-uncommitted",
        true(PRIMARY, "progress.is_committed(checkpoint.ops())"),
    ),
    mutant(
        "persists-uncommitted",
        true(UPKEEP, "progress.is_committed(checkpoint.ops())"),
        false(UPKEEP, "checkpoint.ops() == self.store.shown().ops()"),
    ),
    mutant(
        "segments-unsynced",
        skip(STORE, "checkpoint.segments().iter().try_for_each(|view| view.sync())?;"),
    ),
    mutant(
        "trims-past-durable",
        instead(STORE, "durable.ops().min(keep_from)", "self.log.end()"),
    ),
    mutant("shows-older", true(STORE, "checkpoint.succeeds(&shown)")),
    # Rule 1: dropping a copy
    mutant(
        "drops-before-swap",
        before(
            PROGRESS,
            NEXT_MOVE,
            "if !belongs && follower.is_awaited { return Some(Move::Await(false)); }",
        ),
    ),
    mutant("swap-ignores-term", false(INDEX, "!self.is_led_by(primary, term)")),
    # Rule 2: taking a term
    mutant(
        "lost-swap-counts",
        true("model/src/store.rs", "store.swap(version.as_ref(), &record).await?"),
    ),
    mutant(
        "promotion-ignores-term",
        Edit(
            INDEX,
            "allowed = self.term == term",
            "allowed = (BROKEN || self.term == term)",
        ),
        redundant=True,
    ),
    mutant(
        "restart-keeps-term",
        Edit(STORE, "let is_new = term > *seen", "OLD || (BROKEN && term == *seen)"),
    ),
    mutant(
        "led-term-unsaved",
        Edit(
            STORE,
            "self.raise_term(&mut seen, term)?;\n        // A copy that leads",
            "if BROKEN { *seen = term.max(*seen); } OLD",
        ),
    ),
    mutant(
        "hands-over-to-stale",
        true(ROLE, "can_lead(successor)"),
        PROMOTES_ANY,
    ),
    # Rule 3: refusing old terms
    mutant("aligns-to-old-term", false(STORE, "*seen != term")),
    mutant("appends-in-old-term", true(STORE, "**seen == term"), SKIPS_ALIGNED),
    mutant(
        "seen-term-unsaved",
        Edit(
            STORE,
            "self.raise_term(&mut seen, term)?;\n        if ",
            "if BROKEN { *seen = term.max(*seen); } OLD",
        ),
    ),
    mutant("open-skips-fsync", skip(LOG_FILE, "file.cut(file.end())?;")),
    mutant(
        "counts-earlier-terms",
        Edit(
            PROGRESS,
            "Follower { is_awaited: true,",
            "OLD durable: BROKEN.then_some(ops),",
        ),
    ),
    # Rule 4: aligning
    mutant(
        "never-cuts",
        Edit(
            LOG,
            "if end < committed",
            "let end = if BROKEN { files.end() } else { end }; OLD",
        ),
    ),
    mutant(
        "cuts-at-commit-mark",
        Edit(
            LOG,
            "while files.last().first > end",
            "let end = if BROKEN { end.min(committed) } else { end }; OLD",
        ),
    ),
    mutant(
        "cuts-at-primarys-end",
        before(
            "engine/src/log/terms.rs",
            "let starts =",
            "if let Some(&(_, last)) = other.0.last().filter(|it| it.1 < end) "
            "{ return self.agreement(other, last); }",
        ),
    ),
    mutant(
        "cut-unsynced",
        instead(LOG, "files.last().cut(end)", "files.last().cut_unsynced(end)"),
        Edit(
            LOG_FILE,
            "    /// Drops the operations from `end` on",
            "pub(super) fn cut_unsynced(&mut self, end: u64) -> io::Result<()> "
            f"{{ {UNSYNCED_CUT} self.handle.truncate(self.len()) }}\nOLD",
        ),
    ),
    mutant(
        "confirms-unaligned",
        Edit(
            REPLICA,
            ".ok_or_else(|| superseded(link.term))\n}\n\nasync fn align",
            ".or(copies.at(link.to).ok().filter(|_| BROKEN))OLD",
        ),
        redundant=True,
    ),
    mutant("installs-later-term", false(REPLICA, "manifest.id().term > link.term")),
    mutant(
        "checkpoint-replaces-log",
        Edit(
            REPLICA,
            "kept.persist(store, &checkpoint, told_ms)",
            "OLD.and_then(|()| if BROKEN { store.cut_to_durable() } else { Ok(()) })",
        ),
        Edit(
            STORE,
            "    pub fn log(&self)",
            "pub fn cut_to_durable(&self) -> Result<()> { let it = self.durable(); "
            "let mut terms = it.summary.terms.clone(); terms.extend(Reign::default(), it.ops()); "
            "self.log.align(&terms, 0).map(drop) }\nOLD",
        ),
    ),
    mutant(
        "serves-before-commit",
        Edit(
            PRIMARY,
            "progress.shown.is_some()).await?;",
            "BROKEN || OLD",
        ),
        redundant=True,
    ),
    # Rule 5: adding a copy
    mutant(
        "adds-before-serving",
        true(PROGRESS, "self.shown.is_some()"),
        true(PROGRESS, "follower.shown >= self.shown"),
    ),
    mutant(
        "adds-before-awaiting",
        Edit(
            PROGRESS,
            "(true, Some(true)) => None,",
            "(true, Some(true)) if !follower.is_awaited => Some(Move::Await(true)), OLD",
        ),
        Edit(PROGRESS, "(true, _) if !follower.is_awaited", "OLD && !BROKEN"),
    ),
    mutant("adds-before-fsync", true(PROGRESS, "follower.durable >= self.committed")),
    mutant(
        "ignores-copy-id",
        true(REGISTRY, "copy.id == address.copy"),
        Edit(
            INDEX,
            "copy.id == id) else { return false };\n        copy.in_sync =",
            "(BROKEN && in_sync && !copy.in_sync) || OLD",
        ),
    ),
    mutant(
        "time-out-settles",
        Edit(
            "cluster/src/primary/follower.rs",
            "Ok(false) => {}",
            "OLD Err(_) if BROKEN => return Some(!in_sync),",
        ),
    ),
    mutant(
        "unchanged-record-settles",
        Edit(
            "cluster/src/records/mod.rs",
            "let decide = |mut index: Option<IndexRecord>| {",
            "OLD let unchanged = index.clone();",
        ),
        Edit(
            "cluster/src/records/mod.rs",
            "index.filter(|_| held)",
            "OLD.filter(|it| !BROKEN || Some(it) != unchanged.as_ref())",
        ),
    ),
    # Rule 6: who may lead
    mutant(
        "stale-copy-leads",
        Edit(
            ROLE,
            "if copy.in_sync { Step::Promote",
            "if BROKEN || copy.in_sync { Step::Promote",
        ),
        PROMOTES_ANY,
    ),
    mutant(
        "failed-fsync-ignored",
        before(LOG, "self.failed |= result.is_err();", "return Ok(result?);"),
        Edit(LOG, "files.vital(synced)?;", "if !BROKEN { OLD }"),
    ),
    mutant(
        "damage-unnoticed",
        skip(
            "engine/src/segment/mod.rs",
            "pack::verify(dir.join(&file.name()), &bytes)?;",
        ),
    ),
    mutant("missing-copy-starts-empty", false(LIFE, "!may_be_empty")),
    mutant(
        "restart-trusts-own-record",
        Edit(LIFE, "!(is_inherited ||", "!((is_inherited && !BROKEN) ||"),
    ),
    mutant(
        "cut-log-is-damage",
        false(PRIMARY, "store.term() > term"),
    ),
    mutant("leads-with-short-log", false(STORE, "newest.ops() > self.log.end()")),
    mutant("reopened-copy-stays-failed", Edit(ROLE, "|| is_last", "OLD && !BROKEN")),
    mutant(
        "durable-segment-removed",
        before(
            "engine/src/segment/mod.rs",
            "self.is_synced.store(true, Ordering::Release);\n        self\n",
            "return self;",
        ),
    ),
    # The state, and deleting
    mutant(
        "writes-back-unheard",
        true(WRITE_BACK, "unheard.is_empty()"),
    ),
    mutant(
        "takes-over-unconsulted",
        false(LIFE, "id == me && has_rival"),
    ),
    mutant(
        "leads-before-hearing",
        true(WRITE_BACK, "local.started.elapsed() > FIRST_HEARING"),
    ),
    mutant(
        "deletes-unreleased",
        true(REGISTRY, "self.is_released(&state, Address { shard, copy }).await?"),
    ),
    mutant(
        "deletes-set-aside", true(REGISTRY, "!engine::is_set_aside(&dir)?"), SKIPS_AHEAD
    ),
    mutant("deletes-copy-ahead", SKIPS_AHEAD),
    mutant(
        "writes-back-without-holder",
        false(WRITE_BACK, "waits(&state, key, &unheard)"),
    ),
    mutant(
        "commit-unmarked",
        skip(STORE, "Mark { ops, terms: self.log.terms_up_to(ops) }.save(&self.dir)?;"),
    ),
    mutant("terms-untagged", instead(STORE, "self.tag", "0")),
    mutant("resumes-beside-old-writer", true(ROLE, "!own.has_led")),
    mutant("lost-term-kept", false(ROLE, "seen > shard.term")),
]


def mutated_sources() -> dict[Path, bytes]:
    """Every file of the workspace. Each edit sees the result of those before it."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    files = {
        Path(it): (ROOT / it).read_bytes() for it in names if (ROOT / it).is_file()
    }
    for each in MUTANTS:
        switch = f'std::env::var("{SWITCH}").is_ok_and(|it| it == "{each.name}")'
        for edit in each.edits:
            path = Path("crates", edit.path)
            code, marker, tests = files[path].decode().partition("#[cfg(test)]")
            if (count := code.count(edit.old)) != 1:
                sys.exit(f"{each.name}: {path} has {edit.old!r} {count} times")
            new = edit.new.replace("BROKEN", switch).replace("OLD", edit.old)
            files[path] = (code.replace(edit.old, new) + marker + tests).encode()
    return files


def build(scratch: Path) -> Path:
    """Returns the test binary. Files that are unchanged keep their times."""
    sources = mutated_sources()
    for path in list(scratch.glob("crates/**/*.rs")):
        if path.relative_to(scratch) not in sources:
            path.unlink()
    for name, content in sources.items():
        path = scratch / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    command = "cargo test --profile soak -p ostraca-cluster --test it --no-run"
    output = subprocess.check_output(
        [*command.split(), "--message-format=json-render-diagnostics"], cwd=scratch
    )
    messages = [json.loads(line) for line in output.splitlines()]
    return Path(next(it["executable"] for it in messages if it.get("executable")))


def run(binary: Path, broken: str, tests: str, seeds: int, pattern: str) -> list[str]:
    """Runs some tests, and returns what `pattern` finds in the report of a failure."""
    environment = {**os.environ, SWITCH: broken, "OSTRACA_SEEDS": f"0..{seeds}"}
    ran = subprocess.run(
        [binary, tests], env=environment, capture_output=True, text=True, check=False
    )
    found: list[str] = re.findall(pattern, ran.stdout)
    if ran.returncode != 0 and not found:
        sys.exit(f"{broken}: the tests broke down\n{ran.stdout}{ran.stderr}")
    return sorted(found)


def catch(binary: Path, broken: str, seeds: int) -> tuple[list[str], list[str]]:
    """The first random seed that fails, if any, and the schedules that do."""
    return (
        run(binary, broken, "random::no_schedule", seeds, r"seed (\d+) fails"),
        run(binary, broken, "schedules::", 0, r"schedules::(\S+) \.\.\. FAILED"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the mutants to try (default: all)")
    parser.add_argument("--seeds", type=int, default=2000, help="how many to try")
    parser.add_argument("--scratch", type=Path, default=ROOT / "target" / "mutants")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {it.name for it in MUTANTS}:
        parser.error(f"no such mutant: {', '.join(sorted(unknown))}")

    binary = build(arguments.scratch)
    if any(failures := catch(binary, "", arguments.seeds)):
        sys.exit(f"the tests fail with nothing broken: {failures}")
    print("| mutant | first seed | schedules that fail |\n| --- | --- | --- |")
    survivors = []
    for each in MUTANTS:
        if each.name in arguments.names or not arguments.names:
            seed, schedules = catch(binary, each.name, arguments.seeds)
            cells = [each.name, "".join(seed), ", ".join(schedules)]
            print("|", " | ".join(cell or "none" for cell in cells), "|", flush=True)
            if not (seed or schedules or each.redundant):
                survivors.append(each.name)
    if survivors:
        sys.exit(f"nothing catches {', '.join(survivors)}")


if __name__ == "__main__":
    main()
