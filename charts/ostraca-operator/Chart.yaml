apiVersion: v2
name: ostraca-operator
description: Runs Ostraca search clusters, which speak the Elasticsearch API.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [search, elasticsearch, operator]
