"""`phoasr push`."""

import argparse

from phoasr.publishing import push


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a finished build")
    parser.add_argument("repo", metavar="ORG/NAME", help="the dataset on the Hub, which is created if need be")
    parser.add_argument("--tag", required=True, help="the version's name, such as v1; a tag never moves")
    parser.add_argument("--configs", metavar="A,B", type=_names, action="extend", help="upload only these configs")
    parser.add_argument("--public", action="store_true", help="let anyone read it (default: private)")
    parser.add_argument(
        "--leave-out", metavar="SOURCE,...", type=_names, action="extend", default=[], help="omit these sources"
    )
    parser.add_argument(
        "--leave-out-restricted", action="store_true", help="omit rows whose licence is unknown or bars sharing"
    )
    parser.add_argument(
        "--license",
        metavar="SOURCE=ID",
        type=_statement,
        action="append",
        default=[],
        help="state the licence of a source's rows where it is unknown; `other` for terms of your own",
    )
    parser.add_argument(
        "--allow-outside", action="store_true", help="upload audio that lay outside its manifest's folder"
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would be uploaded, and stop")


def run(arguments: argparse.Namespace) -> None:
    commit = push(
        arguments.folder,
        arguments.repo,
        tag=arguments.tag,
        configs=arguments.configs,
        public=arguments.public,
        leave_out=arguments.leave_out,
        leave_out_restricted=arguments.leave_out_restricted,
        licenses=dict(arguments.license),
        allow_outside=arguments.allow_outside,
        dry_run=arguments.dry_run,
    )
    if commit:
        print(f"{arguments.repo}@{arguments.tag} {commit}")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _statement(text: str) -> tuple[str, str]:
    source, _, license = text.partition("=")
    if not source or not license:
        raise argparse.ArgumentTypeError("write it as SOURCE=ID, such as interviews=cc-by-4.0")
    return source, license
