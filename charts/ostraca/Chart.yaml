apiVersion: v2
name: ostraca
description: One Ostraca search cluster, which speaks the Elasticsearch API. It needs the chart ostraca-operator.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [search, elasticsearch]
