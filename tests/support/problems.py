def problem_of(response):
    """The field and cause that a 422 names first."""
    assert response.status_code == 422, response.content
    error = response.json()["error"]
    assert error["code"] == "invalid_request"
    assert error["message"].startswith(f"{error['details']['field']}: ")
    return error["details"]["field"], error["details"]["reason"]
