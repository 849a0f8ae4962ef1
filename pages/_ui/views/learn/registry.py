"""The chapters of the tutorial, and the lesson builders of each."""

from collections.abc import Callable

from pages._ui.views.learn.chapters.bag_of_words import build_likelihood_product_lesson, build_term_counts_lesson
from pages._ui.views.learn.chapters.bayes_rule import build_area_diagram_lesson, build_base_rate_lesson
from pages._ui.views.learn.chapters.conditioning import build_conditioning_lesson
from pages._ui.views.learn.chapters.evaluation import build_evaluation_lesson
from pages._ui.views.learn.chapters.frequency import build_frequency_lesson
from pages._ui.views.learn.chapters.gaussian import build_gaussian_lesson
from pages._ui.views.learn.chapters.online_learning import build_online_learning_lesson
from pages._ui.views.learn.chapters.sequential_updates import build_consistency_lesson, build_sequential_update_lesson
from pages._ui.views.learn.chapters.smoothing import build_smoothing_lesson
from pages._ui.views.learn.lesson import Lesson
from pages._ui.views.learn.state import FIRST_LESSON_ID

CHAPTERS: dict[str, tuple[Callable[[], Lesson], ...]] = {
    "Counting": (build_frequency_lesson,),
    "Evidence": (build_conditioning_lesson,),
    "The theorem": (build_area_diagram_lesson, build_base_rate_lesson),
    "Updating": (build_sequential_update_lesson, build_consistency_lesson),
    "Many words": (build_term_counts_lesson, build_likelihood_product_lesson),
    "The zero": (build_smoothing_lesson,),
    "Votes": (build_online_learning_lesson,),
    "Bells and exams": (build_gaussian_lesson, build_evaluation_lesson),
}

# These mappings are keyed by the `chapter` URL parameter: "3" is the first lesson of chapter 3, and "3.2" its second.
VIEW_TITLES = {FIRST_LESSON_ID: "Tour", "calculator": "Calculator", "glossary": "Glossary"}
CHAPTER_TITLES = {str(number): f"{number}. {title}" for number, title in enumerate(CHAPTERS, start=1)}
LESSON_BUILDERS = {
    f"{chapter_number}.{part_number}".removesuffix(".1"): build_lesson
    for chapter_number, builders in enumerate(CHAPTERS.values(), start=1)
    for part_number, build_lesson in enumerate(builders, start=1)
}
