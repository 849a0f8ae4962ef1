"""Definitions of technical terms, for the glossary and for tooltips."""

GLOSSARY = {
    "Accuracy": "The share of test rows that the model gets right.",
    "Alpha": "A pretend count added to every word and category, so that one that was never seen with a class "
    "does not rule that class out. Larger values make the model more cautious.",
    "Balanced accuracy": "The average of every class's recall, so that a rare class counts as much as a common one.",
    "Bayes' theorem": "The rule for changing a belief when evidence arrives: posterior = prior × likelihood ÷ the "
    "total probability of the evidence.",
    "Bell curve": "A hump drawn from the average and the spread of some measurements: high where values are common, "
    "low where they are rare. It is also called a normal or Gaussian curve.",
    "Calibration": "Naive Bayes counts related clues twice, so it is too sure. Calibration weighs them down, using "
    "the training rows only, so that 90% means right about nine times in ten.",
    "Class": "One of the possible answers, such as spam or ham (wanted mail).",
    "Conditional probability": "The chance of one thing, counting only the cases where another holds. P(grey | rain) "
    "is the chance of a grey sky, given rain.",
    "Confusion matrix": "A table of what each test row really was, against what the model said.",
    "Density": "The height of a bell curve at a value. It is not a probability, and it may exceed 1.",
    "Evidence": "Something that you have seen and that may change a belief, such as a word or a measurement.",
    "F1": "One figure that is high only when precision and recall both are.",
    "Ham": "Wanted mail: the opposite of spam.",
    "Hypothesis": "A statement that may be true or false, such as “this message is spam”.",
    "Joint probability": "The chance that two things both happen.",
    "Joint score": "A class's prior multiplied by all its likelihoods. It is tiny; only its size beside the "
    "other classes' scores matters.",
    "Leave-one-out": "Judging each training row with a model trained on all the other rows.",
    "Likelihood": "How often a piece of evidence turns up within a class.",
    "Log loss": "How surprised the model is by the right answers, on average. Being sure and wrong costs most.",
    "Log ratio": "How much likelier a word is in one class than another, as a natural logarithm: 0 is level, "
    "2.3 is ten times likelier, and −2.3 is ten times less likely.",
    "Naive": "The model treats each piece of evidence as unrelated to the others, which is rarely true.",
    "Normaliser": "The sum of all the joint scores. Dividing by it turns them into probabilities that add up to 100%.",
    "Odds": "Chances for against chances against: 3 to 1 is 75%.",
    "Posterior": "The belief in a class after seeing the evidence.",
    "Precision": "Of the rows that the model gave this class, the share that really belong to it.",
    "Prior": "The belief in a class before seeing any evidence. Usually it is the class's share of the training rows.",
    "Probability": "How likely something is, from 0% (impossible) to 100% (certain).",
    "Recall": "Of the rows that really belong to this class, the share that the model caught.",
    "Seed": "Picks which rows are held back. The same seed always picks the same rows.",
    "Split": "Stratified holds back the same share of each class and keeps copies of a message together. "
    "Shuffle deals rows at random, as most tutorials do. By time tests on the latest rows. By group keeps all "
    "the rows of one customer, say, on one side.",
    "Test share": "The share of rows held back from training, to test the model on rows that it has never seen.",
    "Text model": "Multinomial counts every occurrence of a word. Bernoulli asks only whether a word is there, and "
    "counts absent words too. Complement judges a class by how rare its words are in all the others.",
    "Threshold": "The probability from which the model calls the class that you want to catch.",
    "Tokenizer": "The rule that cuts a message into words. Words handles any language, emoji and currency signs. "
    "Classic deletes punctuation and splits on spaces, as most tutorials do.",
    "Total probability": "The overall chance of the evidence: all the ways in which it can come about, added up.",
    "Training": "Learning from rows whose class is already known. For Naive Bayes, that is only counting.",
    "Variance floor": "The narrowest that a class's bell may be, as a share of the column's overall variance. "
    "It stops a class whose values are all alike from ruling out every other value.",
    "Vocabulary": "All the distinct words in the training messages.",
}
