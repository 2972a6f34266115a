from django.urls import path

from artifacts.views import scopes

urlpatterns = [
    path("", scopes.home, name="home"),
    path("scopes/", scopes.scopes, name="scopes"),
]
