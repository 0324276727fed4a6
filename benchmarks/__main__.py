from pathlib import Path

import click

from benchmarks.costs import cost_model
from benchmarks.digits import digits
from benchmarks.everyday import everyday
from benchmarks.exact import against_exact_peers
from benchmarks.importance import importance
from benchmarks.measure import Setup
from benchmarks.sampling import against_baseline, against_peers
from benchmarks.scaling import scaling
from benchmarks.tables import named_tables
from benchmarks.whatif import whatif

# Memory is measured first, because plots make this process large, and children inherit the peak.
PARTS = {
    "scaling": scaling,
    "everyday": everyday,
    "exact": against_exact_peers,
    "tables": named_tables,
    "whatif": whatif,
    "costs": cost_model,
    "digits": digits,
    "importance": importance,
    "peers": against_peers,
    "baseline": against_baseline,
}
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--folder", type=FOLDER, default="build/bench", help="For inputs and results.")
@click.option("--seed", default=1, help="For the generated formulas.")
@click.option("--corpus", type=FOLDER, help="A folder of further *.dnf files, with headers.")
@click.option(
    "--peer",
    "peers",
    nargs=2,
    multiple=True,
    metavar="NAME COMMAND",
    help="Another counter. {file}, {eps} and {delta} are filled in. Repeat a name for its modes.",
)
@click.option("--peer-files", default="random_100k_*", help="The formulas to give to peers.")
@click.option("--longest", default=60.0, help="Seconds past which a peer is not waited for.")
@click.option(
    "--exact-peer",
    "exact_peers",
    nargs=2,
    multiple=True,
    metavar="NAME COMMAND",
    help="A CNF counter. {cnf}, {weights} and {weighted} are filled in.",
)
@click.option("--lists", type=FOLDER, help="A folder of further truncated lists, with headers.")
@click.option("--earlier", metavar="COMMAND", help="An earlier release of dnfcount, for `digits`.")
def main(parts, folder, seed, corpus, peers, peer_files, longest, exact_peers, lists, earlier):
    """Times dnfcount, checks that the peers agree, and writes results.md and the plots."""
    folder.mkdir(parents=True, exist_ok=True)
    files, more = (sorted(each.glob("*.dnf")) if each else [] for each in (corpus, lists))
    setup = Setup(
        folder, seed, files, list(peers), peer_files, longest, list(exact_peers), more, earlier
    )
    results = folder / "results.md"
    results.write_text("")
    for name, part in PARTS.items():
        if name in parts or not parts:
            results.write_text(results.read_text() + part(setup))
    click.echo(f"Wrote {results}")


if __name__ == "__main__":
    main()
