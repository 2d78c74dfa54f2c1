"""The parts of the CDK stack."""
