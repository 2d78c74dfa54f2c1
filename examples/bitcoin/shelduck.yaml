# The Bitcoin transactions of the AWS Public Blockchain Data set, by four paths. Only `raw` needs nothing of yours.
sources:
  public: {type: s3, scope: "s3://aws-public-blockchain/v1.0/btc", region: us-east-2, anonymous: true}
  s3t: {type: s3tables, arn: "${SHELDUCK_TABLE_BUCKET_ARN}"}
  glue: {type: glue, catalog: "${SHELDUCK_GLUE_CATALOG}"}
  dl:
    type: ducklake
    catalog: "s3://${SHELDUCK_LAKE_BUCKET}/catalog/lake.ducklake"
    data: "s3://${SHELDUCK_LAKE_BUCKET}/data/"

tables:
  transactions:
    max_partitions: 31
    paths:
      raw: {files: "s3://aws-public-blockchain/v1.0/btc/transactions/*/*.parquet", partition: date}
      s3t: {table: s3t.blockchain.btc_transactions, partition: date}
      glue: {table: glue.blockchain.btc_transactions, partition: date}
      dl: {table: dl.blockchain.btc_transactions, partition: date}

# The runtime of deploy/deploy.yaml admits only IAM callers that you name. Remove this if you give it a JWT issuer.
agentcore: {trust_user_id_header: true}
