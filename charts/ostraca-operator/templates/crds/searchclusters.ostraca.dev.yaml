# Generated from crates/kubernetes. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: searchclusters.ostraca.dev
spec:
  group: ostraca.dev
  names:
    categories:
    - ostraca
    kind: SearchCluster
    plural: searchclusters
    singular: searchcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.readyNodes
      name: Ready
      type: integer
    - jsonPath: .status.health
      name: Health
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A cluster of Ostraca search nodes. Deleting it keeps its data, and applying it
          again brings that back.
        properties:
          spec:
            description: What the cluster should be.
            properties:
              antiAffinity:
                default: Required
                description: >-
                  Required keeps pods, and the copies of a shard, on different hosts. Preferred
                  lets them share one.
                enum:
                - Required
                - Preferred
                type: string
              backup:
                description: >-
                  Backs the cluster up on a schedule. Adding it, or changing its Secret's name or
                  its claim, restarts the pods.
                nullable: true
                properties:
                  graceMinutes:
                    default: 120
                    description: >-
                      How long after its time a backup may take to succeed, before it counts as
                      overdue.
                    format: int32
                    minimum: 1.0
                    type: integer
                  retention:
                    default:
                      keepLast: 14
                      keepDays: 0
                    description: Which backups stay. One is deleted only if neither rule keeps it.
                    properties:
                      keepDays:
                        default: 0
                        description: Also keeps every successful backup of this many days.
                        format: int32
                        minimum: 0.0
                        type: integer
                      keepLast:
                        default: 14
                        description: >-
                          Keeps this many of the newest successful backups, however old they are. Empty
                          ones push out only each other.
                        format: int32
                        minimum: 1.0
                        type: integer
                    type: object
                  schedule:
                    default: 0 2 * * *
                    description: >-
                      When to back up, as the five fields of cron, in UTC. The first backup is taken
                      at once.
                    maxLength: 200
                    pattern: ^(@[a-z]+|\S+( +\S+){4})$
                    type: string
                  store:
                    description: Where the backups go. Give each cluster a path of its own.
                    properties:
                      claimName:
                        description: A PersistentVolumeClaim that every pod can mount at once (ReadWriteMany).
                        maxLength: 253
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      path:
                        description: A path within the bucket or the volume, such as prod/logs.
                        maxLength: 512
                        nullable: true
                        pattern: ^[A-Za-z0-9_-][A-Za-z0-9._-]*(/[A-Za-z0-9_-][A-Za-z0-9._-]*)*$
                        type: string
                      s3:
                        description: A bucket.
                        nullable: true
                        properties:
                          bucket:
                            description: The name of the bucket, which must exist.
                            maxLength: 255
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                          endpoint:
                            description: The address of a store other than Amazon's, such as https://s3.example.com.
                            maxLength: 300
                            nullable: true
                            pattern: ^https?://[^@/?# ]+/?$
                            type: string
                          region:
                            description: Its region; by default us-east-1.
                            maxLength: 64
                            nullable: true
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                          secretName:
                            description: >-
                              A Secret with access_key, secret_key and perhaps session_token. Changing its
                              content restarts nothing.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - bucket
                        - secretName
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: needs one of s3 and claimName
                      rule: has(self.s3) != has(self.claimName)
                required:
                - store
                type: object
              componentTemplates:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  By name, the body of PUT _component_template/NAME. One that is removed from
                  here is deleted.
                type: object
              http:
                default:
                  tls: Enabled
                description: The certificate of the API. By default the operator issues and renews one.
                properties:
                  extraNames:
                    description: >-
                      DNS names and IP addresses for the generated certificate, besides those of the
                      Service and localhost.
                    items:
                      maxLength: 253
                      pattern: ^(\*\.)?[A-Za-z0-9:][-A-Za-z0-9.:]*$
                      type: string
                    maxItems: 64
                    type: array
                  secretName:
                    description: >-
                      A Secret with tls.crt and tls.key, such as cert-manager's, to serve in place of
                      the generated certificate.
                    maxLength: 253
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  tls:
                    default: Enabled
                    description: >-
                      Enabled serves HTTPS. Disabled serves plain HTTP, for a mesh or an ingress;
                      credentials are needed all the same.
                    enum:
                    - Enabled
                    - Disabled
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .secretName
                  message: has no effect while tls is Disabled
                  rule: "!has(self.secretName) || self.tls == 'Enabled'"
                - fieldPath: .extraNames
                  message: >-
                    only goes into the generated certificate, which is not served with secretName
                    or without tls
                  rule: "!has(self.extraNames) || !has(self.secretName) && self.tls == 'Enabled'"
              image:
                description: The image of the nodes. By default they run the operator's image.
                maxLength: 1024
                nullable: true
                pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                type: string
              indexDefaults:
                default:
                  shards: 5
                  replicas: 1
                description: What a new index gets when its request does not say.
                properties:
                  replicas:
                    default: 1
                    description: The default of index.number_of_replicas.
                    format: int32
                    maximum: 1024.0
                    minimum: 0.0
                    type: integer
                  shards:
                    default: 5
                    description: The default of index.number_of_shards.
                    format: int32
                    maximum: 1024.0
                    minimum: 1.0
                    type: integer
                type: object
              indexTemplates:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  By name, the body of PUT _index_template/NAME. One that is removed from here is
                  deleted.
                type: object
              ingestPipelines:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  By name, the body of PUT _ingest/pipeline/NAME. One that is removed from here
                  is deleted.
                type: object
              lifecyclePolicies:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: >-
                  By name, the body of PUT _ilm/policy/NAME. One that is removed from here is
                  deleted.
                type: object
              nodes:
                description: >-
                  The number of nodes, besides those of pools. Before a node is removed, its
                  shard copies move to the others.
                format: int32
                maximum: 1000.0
                minimum: 0.0
                type: integer
              paused:
                default: false
                description: >-
                  Stops the operator from changing anything but the status, the disruption budget
                  and Secrets. The nodes go on serving.
                type: boolean
              podTemplate:
                description: >-
                  Changes to the pods, such as tolerations, a node selector or a further
                  container.
                nullable: true
                properties:
                  metadata:
                    default: {}
                    description: What to add to the metadata of each pod.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels. Those of the operator cannot be changed.
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: |-
                      Any fields of a pod's spec. Objects are merged into the operator's, and so are the entries of a list that have
                      a name; any other value replaces the operator's. The node's container is named "node".
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              pools:
                description: >-
                  Further groups of nodes, such as a warm one with larger volumes. A pool that is
                  removed is emptied first.
                items:
                  description: >-
                    A group of nodes with a StatefulSet of its own. What it does not set, it takes
                    from the top level of the spec.
                  properties:
                    name:
                      description: >-
                        The name by which an index picks the pool. Its pods are named CLUSTER-NAME-0
                        and so on.
                      maxLength: 32
                      pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    nodes:
                      description: >-
                        The number of its nodes. Before a node is removed, its shard copies move to the
                        others.
                      format: int32
                      maximum: 1000.0
                      minimum: 0.0
                      type: integer
                    podTemplate:
                      description: Changes to its pods, which are made after those of spec.podTemplate.
                      nullable: true
                      properties:
                        metadata:
                          default: {}
                          description: What to add to the metadata of each pod.
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations.
                              type: object
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels. Those of the operator cannot be changed.
                              type: object
                          type: object
                        spec:
                          default: {}
                          description: |-
                            Any fields of a pod's spec. Objects are merged into the operator's, and so are the entries of a list that have
                            a name; any other value replaces the operator's. The node's container is named "node".
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    resources:
                      description: >-
                        The CPU and memory of each of its nodes. It replaces the whole of
                        spec.resources.
                      nullable: true
                      properties:
                        limits:
                          description: >-
                            The most that a node may use. The memory limit also bounds the cache of its
                            index files.
                          nullable: true
                          properties:
                            cpu:
                              description: Cores, such as 2 or 500m.
                              maxLength: 32
                              nullable: true
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be a positive number of cores, such as 2 or 500m
                                rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?(m)?$') && self.matches('[1-9]')"
                            memory:
                              description: Bytes, such as 512Mi or 4Gi.
                              maxLength: 32
                              nullable: true
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be a positive number of bytes, such as 512Mi or 10Gi
                                rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')"
                          type: object
                        requests:
                          description: What the scheduler sets aside for a node.
                          nullable: true
                          properties:
                            cpu:
                              description: Cores, such as 2 or 500m.
                              maxLength: 32
                              nullable: true
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be a positive number of cores, such as 2 or 500m
                                rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?(m)?$') && self.matches('[1-9]')"
                            memory:
                              description: Bytes, such as 512Mi or 4Gi.
                              maxLength: 32
                              nullable: true
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                              - message: must be a positive number of bytes, such as 512Mi or 10Gi
                                rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')"
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .requests.cpu
                        message: must not exceed limits.cpu
                        rule: "!has(self.limits) || !has(self.limits.cpu) || !has(self.requests) || !has(self.requests.cpu) || !isQuantity(string(self.limits.cpu)) || !isQuantity(string(self.requests.cpu)) || !quantity(string(self.limits.cpu)).isLessThan(quantity(string(self.requests.cpu)))"
                      - fieldPath: .requests.memory
                        message: must not exceed limits.memory
                        rule: "!has(self.limits) || !has(self.limits.memory) || !has(self.requests) || !has(self.requests.memory) || !isQuantity(string(self.limits.memory)) || !isQuantity(string(self.requests.memory)) || !quantity(string(self.limits.memory)).isLessThan(quantity(string(self.requests.memory)))"
                    storage:
                      description: The volume of each of its nodes.
                      nullable: true
                      properties:
                        className:
                          description: The StorageClass of new volumes; by default, that of spec.storage.
                          maxLength: 253
                          nullable: true
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        size:
                          description: >-
                            The size of the volume; by default, spec.storage.size. It can grow, but never
                            shrink.
                          maxLength: 32
                          nullable: true
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a positive number of bytes, such as 512Mi or 10Gi
                            rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')"
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .size
                        message: cannot shrink
                        rule: "!has(self.size) || !has(oldSelf.size) || !isQuantity(string(self.size)) || !isQuantity(string(oldSelf.size)) || !quantity(string(self.size)).isLessThan(quantity(string(oldSelf.size)))"
                  required:
                  - name
                  - nodes
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              resources:
                default:
                  requests:
                    cpu: 100m
                    memory: 256Mi
                description: The CPU and memory of each node. Setting any of it replaces the whole default.
                properties:
                  limits:
                    description: >-
                      The most that a node may use. The memory limit also bounds the cache of its
                      index files.
                    nullable: true
                    properties:
                      cpu:
                        description: Cores, such as 2 or 500m.
                        maxLength: 32
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a positive number of cores, such as 2 or 500m
                          rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?(m)?$') && self.matches('[1-9]')"
                      memory:
                        description: Bytes, such as 512Mi or 4Gi.
                        maxLength: 32
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a positive number of bytes, such as 512Mi or 10Gi
                          rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')"
                    type: object
                  requests:
                    description: What the scheduler sets aside for a node.
                    nullable: true
                    properties:
                      cpu:
                        description: Cores, such as 2 or 500m.
                        maxLength: 32
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a positive number of cores, such as 2 or 500m
                          rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?(m)?$') && self.matches('[1-9]')"
                      memory:
                        description: Bytes, such as 512Mi or 4Gi.
                        maxLength: 32
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a positive number of bytes, such as 512Mi or 10Gi
                          rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')"
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .requests.cpu
                  message: must not exceed limits.cpu
                  rule: "!has(self.limits) || !has(self.limits.cpu) || !has(self.requests) || !has(self.requests.cpu) || !isQuantity(string(self.limits.cpu)) || !isQuantity(string(self.requests.cpu)) || !quantity(string(self.limits.cpu)).isLessThan(quantity(string(self.requests.cpu)))"
                - fieldPath: .requests.memory
                  message: must not exceed limits.memory
                  rule: "!has(self.limits) || !has(self.limits.memory) || !has(self.requests) || !has(self.requests.memory) || !isQuantity(string(self.limits.memory)) || !isQuantity(string(self.requests.memory)) || !quantity(string(self.limits.memory)).isLessThan(quantity(string(self.requests.memory)))"
              restore:
                description: >-
                  The backup that a new cluster starts from. It creates no index until it has
                  that. One that exists is left alone.
                nullable: true
                properties:
                  snapshot:
                    description: >-
                      The name of the snapshot. By default it is the newest successful one that has
                      an index.
                    maxLength: 255
                    minLength: 1
                    nullable: true
                    type: string
                  store:
                    description: Where the backup is. Nothing is written there.
                    properties:
                      claimName:
                        description: A PersistentVolumeClaim that every pod can mount at once (ReadWriteMany).
                        maxLength: 253
                        nullable: true
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      path:
                        description: A path within the bucket or the volume, such as prod/logs.
                        maxLength: 512
                        nullable: true
                        pattern: ^[A-Za-z0-9_-][A-Za-z0-9._-]*(/[A-Za-z0-9_-][A-Za-z0-9._-]*)*$
                        type: string
                      s3:
                        description: A bucket.
                        nullable: true
                        properties:
                          bucket:
                            description: The name of the bucket, which must exist.
                            maxLength: 255
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                          endpoint:
                            description: The address of a store other than Amazon's, such as https://s3.example.com.
                            maxLength: 300
                            nullable: true
                            pattern: ^https?://[^@/?# ]+/?$
                            type: string
                          region:
                            description: Its region; by default us-east-1.
                            maxLength: 64
                            nullable: true
                            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                            type: string
                          secretName:
                            description: >-
                              A Secret with access_key, secret_key and perhaps session_token. Changing its
                              content restarts nothing.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - bucket
                        - secretName
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: needs one of s3 and claimName
                      rule: has(self.s3) != has(self.claimName)
                required:
                - store
                type: object
              service:
                default:
                  type: ClusterIP
                description: The Service through which clients reach the cluster.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the Service, such as those that configure a load balancer.
                    type: object
                  type:
                    default: ClusterIP
                    description: >-
                      ClusterIP, NodePort or LoadBalancer. The last two let in clients from outside
                      of Kubernetes.
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                type: object
              settings:
                description: |-
                  Persistent cluster settings, such as search.max_open_scroll_context. They apply with no restart, and one that is
                  removed from here returns to its default. The condition Declared says why any is refused.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              storage:
                default:
                  size: 10Gi
                description: The volume of each node.
                properties:
                  className:
                    description: The StorageClass of new volumes; by default, that of the Kubernetes cluster.
                    maxLength: 253
                    nullable: true
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  size:
                    default: 10Gi
                    description: >-
                      The size of the volume. It can grow if its storage class allows that, but never
                      shrink.
                    maxLength: 32
                    nullable: false
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a positive number of bytes, such as 512Mi or 10Gi
                      rule: "type(self) == int ? self > 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,3})?([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')"
                type: object
                x-kubernetes-validations:
                - fieldPath: .size
                  message: cannot shrink
                  rule: "!isQuantity(string(self.size)) || !isQuantity(string(oldSelf.size)) || !quantity(string(self.size)).isLessThan(quantity(string(oldSelf.size)))"
              users:
                description: >-
                  Secrets that each hold a user (username, password, roles), roles (roles.yml),
                  or both. Changes restart nothing.
                items:
                  maxLength: 240
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 64
                type: array
              wordLists:
                description: >-
                  A ConfigMap whose keys are the files that synonyms_path and the like name.
                  Changing its content restarts nothing.
                maxLength: 253
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
            required:
            - nodes
            type: object
          status:
            description: What the operator last saw of the cluster, and what it is waiting for.
            nullable: true
            properties:
              backup:
                description: The last backup and the next, if the spec asks for any.
                nullable: true
                properties:
                  dueTime:
                    description: When the next is due, or was.
                    format: date-time
                    type: string
                  lastSnapshot:
                    description: The name of the newest successful backup.
                    nullable: true
                    type: string
                  lastSuccessTime:
                    description: When that began. It has every write that was acknowledged by then.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - dueTime
                type: object
              conditions:
                description: |-
                  Ready: every pod and every primary serves. Healthy: health is green. Progressing: a change is under way.
                  UpToDate: no pod is due for a restart. BackedUp: backups succeed in time. Restored: spec.restore is done.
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
              health:
                description: "green: every shard copy serves. yellow: some replica does not. red: some primary does not."
                nullable: true
                type: string
              message:
                description: >-
                  The most pressing message among the conditions, if anything is amiss or under
                  way.
                nullable: true
                type: string
              nodes:
                description: The number of pods, with those of pools.
                format: int32
                type: integer
              observedGeneration:
                description: The generation of the spec that this status is about.
                format: int64
                nullable: true
                type: integer
              phase:
                description: >-
                  Starting, Ready, Scaling, Updating, Rebalancing, Degraded, Paused, or Blocked
                  if it takes a person to go on.
                enum:
                - Starting
                - Ready
                - Scaling
                - Updating
                - Rebalancing
                - Degraded
                - Paused
                - Blocked
                type: string
              pools:
                default: []
                description: The pools, with any that has been removed from the spec and still has pods.
                items:
                  description: The pods of one pool.
                  properties:
                    name:
                      description: The name of the pool.
                      type: string
                    nodes:
                      description: The number of its pods.
                      format: int32
                      type: integer
                    readyNodes:
                      description: The number of its pods that serve.
                      format: int32
                      type: integer
                  required:
                  - name
                  - nodes
                  - readyNodes
                  type: object
                type: array
              readyNodes:
                description: The number of pods that serve.
                format: int32
                type: integer
              replicas:
                default: 0
                description: >-
                  The number of pods outside of pools, which is what the scale subresource
                  reports.
                format: int32
                type: integer
              selector:
                description: The label selector of the pods outside of pools.
                type: string
            required:
            - conditions
            - nodes
            - phase
            - readyNodes
            - selector
            type: object
        required:
        - spec
        title: SearchCluster
        type: object
        x-kubernetes-validations:
        - message: >-
            metadata.name also names a Service, so it must start with a letter and hold
            only a-z, 0-9 and '-'
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
        - fieldPath: .spec.nodes
          message: must be at least 1, unless a pool has nodes
          rule: >-
            self.spec.nodes > 0 || has(self.spec.pools) && self.spec.pools.exists(pool,
            pool.nodes > 0)
        - message: metadata.name also names a StatefulSet, so it must have at most 52 characters
          rule: size(self.metadata.name) <= 52
        - fieldPath: .spec.pools
          message: >-
            metadata.name and a pool's name together name a StatefulSet, so they must have
            at most 51 characters
          rule: "!has(self.spec.pools) || self.spec.pools.all(pool, size(self.metadata.name) + size(pool.name) <= 51)"
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.nodes
        statusReplicasPath: .status.replicas
      status: {}
