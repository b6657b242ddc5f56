# Generated from crates/kubernetes. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: staterecords.ostraca.dev
spec:
  group: ostraca.dev
  names:
    kind: StateRecord
    plural: staterecords
    singular: staterecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.counter
      name: Counter
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A part of the state of a SearchCluster. Its nodes and the operator write it; do
          not edit it.
        properties:
          spec:
            description: One value of the record.
            properties:
              body:
                description: The content.
                type: string
              counter:
                description: Rises by one with every change.
                format: int64
                minimum: 0.0
                type: integer
              encoding:
                description: "How the body is written: Json, or Gzip for compressed JSON in base64."
                enum:
                - Json
                - Gzip
                type: string
              format:
                description: The version of the body's format.
                format: int32
                minimum: 1.0
                type: integer
            required:
            - body
            - counter
            - encoding
            - format
            type: object
        required:
        - spec
        title: StateRecord
        type: object
    served: true
    storage: true
