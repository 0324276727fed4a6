from pathlib import Path

import click

from benchmarks.everyday import everyday
from benchmarks.exact import against_ganak
from benchmarks.measure import Setup
from benchmarks.sampling import against_baseline, against_peers
from benchmarks.scaling import scaling

# The baseline is last because its plot makes this process large, and children inherit the peak.
PARTS = {
    "scaling": scaling,
    "everyday": everyday,
    "exact": against_ganak,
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
def main(parts, folder, seed, corpus, peers, peer_files, longest):
    """Times dnfcount, checks that the peers agree, and writes results.md and speed.png."""
    folder.mkdir(parents=True, exist_ok=True)
    files = sorted(corpus.glob("*.dnf")) if corpus else []
    setup = Setup(folder, seed, files, list(peers), peer_files, longest)
    results = folder / "results.md"
    results.write_text("")
    for name, part in PARTS.items():
        if name in parts or not parts:
            results.write_text(results.read_text() + part(setup))
    click.echo(f"Wrote {results}")


if __name__ == "__main__":
    main()
