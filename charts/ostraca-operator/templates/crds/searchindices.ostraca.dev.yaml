# Generated from crates/kubernetes. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: searchindices.ostraca.dev
spec:
  group: ostraca.dev
  names:
    categories:
    - ostraca
    kind: SearchIndex
    plural: searchindices
    singular: searchindex
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.health
      name: Health
      type: string
    - jsonPath: .status.documents
      name: Documents
      type: integer
    - jsonPath: .status.size
      name: Size
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          One index of a SearchCluster. Deleting it keeps the index, unless
          spec.deletionPolicy is Delete.
        properties:
          spec:
            description: What the index should be.
            properties:
              aliases:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  By name, the body of PUT INDEX/_alias/NAME, which may be {}. One that is
                  removed from here is taken off the index.
                type: object
              cluster:
                description: The name of the SearchCluster, which is in the same namespace. It cannot change.
                maxLength: 52
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
              deletionPolicy:
                default: Retain
                description: |-
                  Retain keeps the index when this resource is deleted, and Delete deletes it with its documents. The index is
                  kept in any case if its SearchCluster or namespace is deleted too.
                enum:
                - Retain
                - Delete
                type: string
              indexName:
                description: >-
                  The name of the index; by default, that of this resource. An index that exists
                  is adopted. It cannot change.
                maxLength: 255
                nullable: true
                pattern: ^\.?[a-z0-9][-a-z0-9_.+@]*$
                type: string
              mappings:
                description: >-
                  The body of PUT INDEX/_mapping. Fields can be added; one that is removed from
                  here stays in the index.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              settings:
                description: >-
                  Index settings, such as number_of_replicas. One that is removed from here
                  returns to its default.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - cluster
            type: object
            x-kubernetes-validations:
            - fieldPath: .cluster
              message: cannot change
              rule: self.cluster == oldSelf.cluster
            - fieldPath: .indexName
              message: cannot change
              rule: "has(self.indexName) ? has(oldSelf.indexName) && self.indexName == oldSelf.indexName : !has(oldSelf.indexName)"
          status:
            description: What the operator last saw of the index, and what it could not change.
            nullable: true
            properties:
              conditions:
                description: "Ready: the index is as the spec says, and every primary serves. Healthy: health is green."
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionPolicy:
                description: |-
                  The deletion policy that the operator has seen. While it is Delete and the spec's is Retain, the resource cannot
                  be deleted.
                enum:
                - Retain
                - Delete
                type: string
              documents:
                description: The number of documents that searches see.
                format: int64
                nullable: true
                type: integer
              health:
                description: "green: every shard copy serves. yellow: some replica does not. red: some primary does not."
                nullable: true
                type: string
              lastUpdateTime:
                description: >-
                  When this status last changed. A change of documents or size alone is shown
                  within about 30 seconds.
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                description: The generation of the spec that this status is about.
                format: int64
                nullable: true
                type: integer
              size:
                description: The size of all copies, rounded, such as 12Mi.
                nullable: true
                type: string
              sizeBytes:
                description: The size of all copies in bytes.
                format: int64
                nullable: true
                type: integer
            required:
            - conditions
            - deletionPolicy
            type: object
        required:
        - spec
        title: SearchIndex
        type: object
    served: true
    storage: true
    subresources:
      status: {}
