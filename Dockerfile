FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/powercontext UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
# Dependencies first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.13-slim
COPY --from=build /opt/powercontext /opt/powercontext
RUN useradd --create-home powercontext && install -d -m 700 -o powercontext /data
USER powercontext
ENV PATH=/opt/powercontext/bin:$PATH POWERCONTEXT_HOME=/data/home POWERCONTEXT_CACHE=/data/cache
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["powercontext"]
CMD ["serve", "--host", "0.0.0.0"]
