# Copy to .gitlab-ci.yml in the repository of a component, here inventory. Set STEPMESH_TOKEN as a masked variable.
# For a comment on each merge request, also set NOTE_TOKEN to a project access token with the scope api.
# Each build is tried with every project's scenarios that touch it. Three jobs share the repository's own scenarios too, and the release waits for the gates.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
stages: [test, deploy]
variables:
  STEPMESH_SERVER: https://stepmesh.example
  STEPMESH_PROJECT: shop
  # Have the component put this in its spans, as service.version, and in its team's manifest.
  INVENTORY_VERSION: $CI_COMMIT_SHA
default:
  image: golang:1.26
  before_script:
    - go install github.com/stepmesh/stepmesh/coordinator/cmd/stepmesh@latest

touching:
  stage: test
  script:
    # "branch" is the way in stepmesh.yaml that starts this checkout's build.
    - >-
      stepmesh run --stored --touching inventory --use inventory=branch
      --publish "$STEPMESH_SERVER" --format markdown:summary.md
  after_script:
    - >-
      if [ -n "$CI_MERGE_REQUEST_IID" ] && [ -n "$NOTE_TOKEN" ] && [ -f summary.md ]; then
      curl --fail --silent --show-error --output /dev/null --header "PRIVATE-TOKEN: $NOTE_TOKEN" --data-urlencode body@summary.md
      "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"; fi
  artifacts:
    when: always
    expose_as: Stepmesh summary
    paths: [summary.md]

scenarios:
  stage: test
  parallel: 3
  script:
    - >-
      stepmesh run --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --publish "$STEPMESH_SERVER"
      --label "artifact=$CI_COMMIT_SHA" --set "branch=$CI_COMMIT_REF_NAME" --format junit:junit.xml
  artifacts:
    when: always
    reports: {junit: junit.xml}

release:
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  script:
    - stepmesh gate --label "artifact=$CI_COMMIT_SHA"
    - stepmesh gate --tested "inventory=$INVENTORY_VERSION"
    - echo "release here"
