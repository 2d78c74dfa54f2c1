model: {provider: bedrock, name: "${MODEL}", region: us-east-1}
server:
  oidc: {issuer: "https://id.example.com", audience: shelduck}
  role_from: [tenant, role]
  roles: {"acme:guest": guest, "*:staff": analyst, "acme:*": analyst, "hq:boss": admin}
sources:
  lake: {type: s3, scope: "s3://company-lake/sales"}
  s3t: {type: s3tables, arn: "${SHELDUCK_TABLE_BUCKET_ARN}"}
  dl:
    type: ducklake
    catalog: "postgresql://shelduck_reader:${secretsmanager:everything/catalog-reader#password}@${SHELDUCK_CATALOG_HOST}/lake"
    data: "s3://${SHELDUCK_LAKE_BUCKET}/data/"
  tools: {type: mcp, url: "${SHELDUCK_GATEWAY_URL}", forward_token: true}
tables:
  orders: {files: "s3://company-lake/sales/orders/*.parquet"}
