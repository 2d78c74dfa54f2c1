# One deployment. docs/aws.md describes every key.
name: shelduck
project: ../examples/bitcoin
table_bucket: {namespace: blockchain}
lake_bucket: true
