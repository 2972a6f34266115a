from django.urls import include, path

from dream.views import generation, jobs

scope_urls = [
    path("evidence/generate/<slug:family>/", generation.generate, name="generate"),
    path("evidence/jobs/<slug:job_id>/", jobs.show, name="job"),
]

urlpatterns = [path("scopes/<slug:scope_id>/", include(scope_urls))]
