# Any image with Python 3.15 or later and pip will do.
ARG BASE=python:3.15-slim

FROM $BASE AS build
WORKDIR /source
RUN python -m venv --without-pip /opt/raycontroller
COPY requirements.txt .
RUN python -m pip --python /opt/raycontroller install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY raycontroller raycontroller
RUN python -m pip --python /opt/raycontroller install --no-cache-dir --no-deps .

FROM $BASE
# With a read-only root, whatever is not compiled now is compiled at every start. pip has compiled
# our packages, but slim images come without the standard library's bytecode.
RUN python -m compileall -q -x '/(test|tests|idlelib|site-packages)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=build /opt/raycontroller /opt/raycontroller
# KubeRay's Deployments run /manager.
RUN ln -s /opt/raycontroller/bin/raycontroller /manager
ENV PATH=/opt/raycontroller/bin:$PATH
# glibc's own first value, which it would otherwise raise. The 256 KiB buffers of TLS would then
# come from the heap and fragment it, and resident memory would creep.
ENV MALLOC_MMAP_THRESHOLD_=131072
USER 65532:65532
EXPOSE 8080 8082
ENTRYPOINT ["raycontroller"]
