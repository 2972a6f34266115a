from django.urls import reverse

from tests.support.cast import signed_in


def test_opening_the_address_of_bulk_results_leads_back_to_the_filtered_queue(reviewer):
    response = signed_in(reviewer).get(reverse("bulk", args=[reviewer.scope.pk]), {"q": "retry"})

    assert response.url == reverse("inbox", args=[reviewer.scope.pk], query={"q": "retry"})
