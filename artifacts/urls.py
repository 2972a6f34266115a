from django.urls import include, path

from artifacts.views import account, exports, library, memory, recall, revisions, scopes, sources

library_urls = [
    path("", library.library, name="library"),
    path("remember/", memory.write, name="write-memory"),
    path("<slug:artifact_id>/", revisions.show, name="artifact"),
    path("<slug:artifact_id>/<int:number>/", revisions.show, name="revision"),
    path("<slug:artifact_id>/revise/", memory.revise, name="revise-memory"),
    path("<slug:artifact_id>/retire/", revisions.retire, name="retire"),
    path("<slug:artifact_id>/restore/", revisions.restore, name="restore"),
]

evidence_urls = [
    path("", sources.evidence, name="evidence"),
    path("<int:position>/", sources.show, name="source"),
    path("<int:position>/erase/", sources.erase, name="erase"),
]

urlpatterns = [
    path("", scopes.home, name="home"),
    path("account/tokens/", account.tokens, name="personal-tokens"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke, name="revoke-personal-token"),
    path("account/password/", account.password, name="password"),
    path("welcome/<int:person_id>/<slug:key>/", account.welcome, name="welcome"),
    path("scopes/", scopes.scopes, name="scopes"),
    path("scopes/<slug:scope_id>/settings/", include("artifacts.views.settings.urls")),
    path("scopes/<slug:scope_id>/library/", include(library_urls)),
    path("scopes/<slug:scope_id>/evidence/", include(evidence_urls)),
    path("scopes/<slug:scope_id>/export/<str:name>", exports.download, name="export"),
    path("scopes/<slug:scope_id>/try/", recall.try_prompt, name="try-prompt"),
]
