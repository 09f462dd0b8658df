# Add to .gitlab-ci.yml, and set MKFIT_URL and MKFIT_SHA256 as CI/CD variables.
verify-image:
  image: buildpack-deps:bookworm-curl
  script:
    - |
      if [ "$(uname -m)" = aarch64 ] && [ -n "${MKFIT_URL_AARCH64-}" ]; then
        MKFIT_URL=$MKFIT_URL_AARCH64 MKFIT_SHA256=$MKFIT_SHA256_AARCH64
      fi
    - curl --fail --silent --show-error --location --output mkfit.tar.gz "$MKFIT_URL"
    - echo "$MKFIT_SHA256  mkfit.tar.gz" | sha256sum --check
    - mkdir .mkfit
    - tar --extract --file mkfit.tar.gz --directory .mkfit --strip-components 1
    - .mkfit/bin/mkfit build image.its
    - .mkfit/bin/mkfit verify image.itb --strict --format junit >verify.xml
  artifacts:
    when: always
    paths: [image.itb]
    reports:
      junit: verify.xml
