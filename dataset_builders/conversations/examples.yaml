# What a language model is shown as the answer to an earlier request. Other languages get the English one.
en:
  topic: A kitchen tap that will not stop dripping
  speakers:
    - {name: A, age: 34, gender: female, occupation: nurse, role: a tenant who asks for help}
    - {name: B, age: 61, gender: male, occupation: retired bus driver, role: her neighbor}
  turns:
    - {speaker: A, text: "Sorry to bother you, but my kitchen tap has been dripping all night."}
    - {speaker: B, text: "Oh, no trouble. Is it the hot side or the cold?"}
    - {speaker: A, text: "The cold, I think. I put a bowl under it, and it was full by morning."}
    - {speaker: B, text: "That's probably just the washer. I had the same thing last winter."}
    - {speaker: A, text: "Really?"}
    - {speaker: B, text: "Yes, and the part cost me about 2 dollars. Let me get my tools."}
vi:
  topic: Vòi nước trong bếp bị rỉ cả đêm
  speakers:
    - {name: A, age: 34, gender: female, occupation: y tá, role: người thuê nhà sang nhờ giúp}
    - {name: B, age: 61, gender: male, occupation: tài xế xe buýt đã nghỉ hưu, role: hàng xóm}
  turns:
    - {speaker: A, text: "Chú ơi, cháu làm phiền chút, cái vòi nước trong bếp nhà cháu rỉ suốt cả đêm qua."}
    - {speaker: B, text: "Ờ, có gì đâu mà phiền. Bên nóng hay bên lạnh hả cháu?"}
    - {speaker: A, text: "Hình như bên lạnh ạ. Cháu hứng cái chậu ở dưới, sáng ra đã đầy rồi."}
    - {speaker: B, text: "Thế chắc là mòn cái gioăng thôi. Mùa đông năm ngoái nhà chú cũng bị y như vậy."}
    - {speaker: A, text: "Thật hả chú?"}
    - {speaker: B, text: "Ừ, mua có 15 nghìn một cái. Để chú lấy đồ nghề rồi sang xem cho."}
