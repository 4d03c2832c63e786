# Copy to .gitlab-ci.yml, and set STEPMESH_TOKEN as a masked variable. Three jobs share the scenarios, and the release waits for the gate.
stages: [test, deploy]
variables:
  STEPMESH_SERVER: https://stepmesh.example
  STEPMESH_PROJECT: shop
default:
  image: golang:1.26
  before_script:
    - go install github.com/stepmesh/stepmesh/coordinator/cmd/stepmesh@latest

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
    - echo "release here"
