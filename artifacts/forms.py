"""Forms whose rules are those of a pydantic shape, so that pages and the API cannot disagree."""

from typing import Any, TypeVar

from django import forms
from pydantic import ValidationError

from artifacts.errors import InvalidRequest, Refusal
from artifacts.shapes import Shape

ShapeT = TypeVar("ShapeT", bound=Shape)


class MultilineField(forms.CharField):
    """Browsers send line breaks as CRLF, which would make every untouched line look edited."""

    widget = forms.Textarea(attrs={"rows": 3})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ShapeForm(forms.Form):
    def build(self, shape: type[ShapeT], **values: Any) -> ShapeT | None:
        """The validated shape, or None once each of its problems is shown on the field it concerns."""
        try:
            return shape(**values)
        except ValidationError as error:
            for problem in error.errors():
                field = str(problem["loc"][0])
                if field not in self.errors:
                    self.add_error(field if field in self.fields else None, problem["msg"])
            return None

    def refuse(self, refusal: Refusal) -> None:
        """Show why an action turned down what the form had accepted."""
        if isinstance(refusal, InvalidRequest):
            self.add_error(refusal.field if refusal.field in self.fields else None, refusal.problem)
        else:
            self.add_error(None, refusal.message)
