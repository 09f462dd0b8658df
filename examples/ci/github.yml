# Copy to .github/workflows/image.yml, and set the repository variables.
name: image

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      MKFIT_URL: ${{ vars.MKFIT_URL }}
      MKFIT_SHA256: ${{ vars.MKFIT_SHA256 }}
      MKFIT_URL_AARCH64: ${{ vars.MKFIT_URL_AARCH64 }}
      MKFIT_SHA256_AARCH64: ${{ vars.MKFIT_SHA256_AARCH64 }}
    steps:
      - uses: actions/checkout@v4
      - name: Install mkfit
        run: |
          if [ "$(uname -m)" = aarch64 ] && [ -n "${MKFIT_URL_AARCH64-}" ]; then
            MKFIT_URL=$MKFIT_URL_AARCH64 MKFIT_SHA256=$MKFIT_SHA256_AARCH64
          fi
          curl --fail --silent --show-error --location --output mkfit.tar.gz "$MKFIT_URL"
          echo "$MKFIT_SHA256  mkfit.tar.gz" | sha256sum --check
          mkdir .mkfit
          tar --extract --file mkfit.tar.gz --directory .mkfit --strip-components 1
      - name: Build the image
        run: .mkfit/bin/mkfit build image.its
      - name: Verify the image
        run: .mkfit/bin/mkfit verify image.itb --strict
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: image.itb
