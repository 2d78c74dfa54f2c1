"""The CDK app. DEPLOY names its settings file; with BUNDLE=1 the artifact gets its libraries, which needs a network."""

import os
import sys
from pathlib import Path

import aws_cdk as cdk
from cdk_nag import AwsSolutionsChecks
from stack import artifact, settings
from stack.shelduck_stack import ShelduckStack

from shelduck import ShelduckError


def main() -> None:
    here = Path(__file__).parent
    deployment = settings.read(Path(os.environ.get("DEPLOY") or here / "deploy.yaml"))
    flags = {"@aws-cdk/aws-s3:serverAccessLogsUseBucketPolicy": True}
    outdir = os.environ.get("CDK_OUTDIR") or str(here / "cdk.out")
    app = cdk.App(outdir=outdir, context=flags, analytics_reporting=False)
    with artifact.built(deployment, libraries=os.environ.get("BUNDLE") == "1") as code:
        ShelduckStack(app, deployment, code)
        cdk.Validations.of(app).add_plugins(AwsSolutionsChecks(app))
        print(f"The template is {app.synth().stacks[0].template_full_path}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except ShelduckError as error:
        sys.exit(str(error))
