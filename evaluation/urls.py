from django.urls import path

from evaluation.scoring import views

urlpatterns = [
    path("experiments/", views.experiments, name="experiments"),
    path("experiments/<str:name>/", views.experiment, name="experiment"),
    path("experiments/<str:name>/<slug:key>/", views.score, name="score"),
]
