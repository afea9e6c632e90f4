# Every training setting. These values are the default recipe; a preset, then --config FILE, then
# flags override them. Changed settings start a new run and leave old ones alone.
#
# docs/results.md has the measured accuracy and time.

preset: null               # null, or one of those at the end of this file, such as fast or best

epochs: 10                 # for a quick trial, lower min_steps too
min_steps: 1500            # lengthens runs on small data; 0 if a flag or --config sets epochs alone
batch_size: 128
optimizer: muon            # muon or adam
learning_rate: 6e-3
schedule: linear           # linear (a short warm-up, then down to zero) or constant
weight_decay: 0.05
label_smoothing: 0.1
decline_weight: 0.5        # of learning when not to answer, against learning the names
seed: 0

model:
  image_size: 48           # images are resized to this square,
  trim: 4                  # and the network sees all but this border
  log_pixels: true         # take the logarithm before standardising
  layer: plain             # plain (conv, norm, ReLU) or bottleneck (the paper's, and slower)
  stem_channels: 32
  stem_kernel: 5
  stem_stride: 2
  stem_pool: false
  blocks: [2, 3, 4]        # layers in each dense block
  growth: 32               # channels that each layer adds
  compression: 0.5         # share of the channels that each transition keeps
  head_channels: 256       # of a last 1×1 convolution; 0 leaves it out
  pooling: max             # max or average, over the last feature map
  dropout: 0.0

augment:                   # 0 turns an amount off
  flips: true              # only where true for the class; "keep left" becomes "keep right"
  near_flips: false        # also "30" and "80" top to bottom, which is only nearly true
  balance: 0.5             # 0 draws classes as often as they occur, 1 equally often
  rotation: 10             # degrees, either way
  zoom: 0.12               # these eight are the most, either way, as a fraction
  stretch: 0.08
  shift: 0.07
  brightness: 0.0          # added to every pixel
  exposure: 0.6            # multiplies every pixel
  contrast: 0.4
  saturation: 0.5
  tint: 0.15
  blur: 0.35               # the rest are shares of the images
  askew: 0.0               # turned by up to three times `rotation`
  tight: 0.15              # framed with no margin, or with the sign's rim cut off
  sharpen: 0.25
  glare: 0.12
  shadow: 0.4
  erase: 0.6
  non_signs: 0.07          # clutter and spoilt signs, to teach the model when not to answer
  unknown_signs: 0.04      # invented signs and false alarms, likewise; off if non_signs is 0

symmetries:                # for your own signs; GTSRB's are built in
  left_right: []           # by name or number, a pair swaps: [yield, [keep left, keep right]]
  top_bottom: []
  half_turn: []

validation:                # when the data come with no validation set
  fraction: null           # share of each class's tracks to hold out, and at least one. null is
                           # 0.05, but beside a test set only from enough classes for 1,000 images
  min_tracks: 2            # a class with fewer gives none

artwork: null              # a folder of drawings, an SVG or PNG a class, to make images from
backgrounds: null          # a folder of photos without signs, to paste on and to learn from
synthetic:                 # the images that are made from `artwork`
  share: 0.5               # of the signs in each batch, where there are real ones too
  images_per_class: 300    # what counts as an epoch, where there are none
  tilt: 30                 # degrees, either way,
  tilted: 0.15             # for this share of them

locator:                   # the network that finds signs, trained where the data have boxes
  epochs: 20               # windows for each boxed sign; 0 keeps the shipped locator
  min_steps: 1500
  max_steps: 12000
  batch_size: 16
  learning_rate: 4e-3
  weight_decay: 0.03

init_from: null            # a run whose weights to start from, or `shipped`

# The rest is no part of a run's identity: change it, and the run resumes.
data_dir: data
model_dir: null            # null gives each recipe and data set a folder under models/
precision: auto            # auto (bfloat16 where the processor has it), float32 or bfloat16
checkpoint_seconds: 30     # each checkpoint is also validated
summary_steps: 200         # how often TensorBoard is written to

presets:
  fast:                    # a quick first model
    epochs: 4
    min_steps: 600
    learning_rate: 8e-3
    model: {image_size: 40, trim: 4, blocks: [2, 2, 2]}
    augment: {rotation: 7, zoom: 0.08, shift: 0.05, non_signs: 0.05, glare: 0.05, erase: 0.4,
              blur: 0.3, shadow: 0.3}

  best:                    # the highest score on GTSRB, but slow, and worse on other cameras
    epochs: 40
    min_steps: 4000
    learning_rate: 4e-3
    weight_decay: 0.1
    decline_weight: 1.0
    model: {image_size: 56, blocks: [3, 6, 5], head_channels: 0, pooling: average}
    augment: {stretch: 0.1, zoom: 0.15, tight: 0}
    validation: {fraction: 0.02, min_tracks: 60}  # only the largest classes can spare a track

  catalogue:               # the shipped model: see scripts/shipped/
    epochs: 36
    min_steps: 4000
    learning_rate: 3.5e-3
    weight_decay: 0.03
    checkpoint_seconds: 300
    model: {image_size: 56, blocks: [2, 4, 6], head_channels: 384}
    augment: {askew: 0.12, zoom: 0.2, tight: 0.28, non_signs: 0.06, unknown_signs: 0.09,
              erase: 0.45, balance: 0.4}
    synthetic: {tilt: 36, tilted: 0.3}
    validation: {fraction: 0.05, min_tracks: 60}
    locator: {min_steps: 18000, max_steps: 18000, batch_size: 32, learning_rate: 3e-3}

  paper:                   # DenseNet-BC, the classic way. Days on two cores; never run to its end
    epochs: 300
    batch_size: 16
    optimizer: adam
    learning_rate: 1e-4
    schedule: constant
    weight_decay: 0.0
    label_smoothing: 0.0
    model: {image_size: 32, trim: 0, log_pixels: false, layer: bottleneck, stem_channels: 48,
            stem_kernel: 7, stem_stride: 2, stem_pool: true, blocks: [6, 12, 48, 32], growth: 24,
            compression: 0.5, head_channels: 0, pooling: average, dropout: 0.2}
    augment: {flips: true, near_flips: true, brightness: 0.1255, saturation: 0.5, balance: 0,
              rotation: 0, zoom: 0, stretch: 0, shift: 0, exposure: 0, tint: 0, blur: 0, shadow: 0,
              contrast: 0, sharpen: 0, glare: 0, erase: 0, non_signs: 0, tight: 0}

  demo:                    # what `traffic-signs demo` trains on its drawings
    epochs: 12
    min_steps: 0
    batch_size: 32
    init_from: null
    model: {image_size: 32, trim: 2, blocks: [1, 2, 2]}
    symmetries: {left_right: [], top_bottom: [], half_turn: []}
