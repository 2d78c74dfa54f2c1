# Every option at once, for the tests of the stack.
name: everything
project: project
protocols: [http, mcp]
environment: {MODEL: us.anthropic.claude-sonnet-4-6}
table_bucket: {namespace: sales}
lake_bucket: true
postgres_catalog: true
alarm_email: alarms@example.com
gateway:
  source: tools
  targets:
    prices: {type: lambda, arn: "arn:aws:lambda:us-east-1:111122223333:function:prices", schema: tools.json}
    rates: {type: openapi, schema: openapi.json, api_key_secret: rates-key}
    crm:
      type: mcp
      url: https://crm.example.com/mcp
      oauth: {discovery_url: "https://id.example.com/.well-known/openid-configuration", client_id: gateway, secret: crm}
